package project

import (
	"hash/crc32"
	"maps"
	"strconv"
	"strings"
	"sync"

	"localagent/core/mask"
)

const (
	// allListings holds every folder of a large project, and nearListings only the
	// root and the folders with credentials, so that a run's start reads little.
	allListings  = "inventory/all.index"
	nearListings = "inventory/near.index"
	// listingsFormat changes whenever listingOf would give another answer.
	listingsFormat = "1"
	// A project is large from this many entries, a folder counting as folderCost.
	largeProject = 3000
	folderCost   = 20
)

// listingCache holds the listings of the last search. Those of a large project are also stored.
type listingCache struct {
	project   *Project
	mu        sync.Mutex
	all, near listings
	large     bool
}

// listings brings the cache up to date, as far as the depth asks. The result is not to be changed.
func (c *listingCache) listings(depth mask.Depth) listings {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.near == nil {
		c.near = c.loadListings(nearListings)
		c.large = c.near != nil
	}
	if c.near != nil && (depth == mask.Known || depth == mask.Nearby && c.large) {
		near := make(listings, len(c.near))
		for folder, before := range c.near {
			near[folder] = c.list(folder, before)
		}
		c.near = near
		return near
	}
	if c.all == nil && c.large {
		c.all = c.loadListings(allListings)
	}
	before := c.all
	all, changed := c.searchTree(before)
	size := 0
	c.all, c.near = all, listings{}
	for folder, listed := range all {
		size += folderCost + listed.entries
		if folder == "." || len(listed.credentials) > 0 {
			c.near[folder] = listed
		}
	}
	c.large = c.large || size > largeProject
	if c.large && changed && !maps.EqualFunc(before, all, sameListing) {
		c.saveListings(allListings, all)
		c.saveListings(nearListings, c.near)
	}
	return all
}

func sameListing(a, b listing) bool { return a.modified == b.modified && a.entries == b.entries }

// saveListings ignores failures, since the cache only saves time. Fields end in a zero byte and lists
// are joined by slashes, because no name contains either.
func (c *listingCache) saveListings(name string, all listings) {
	var body strings.Builder
	for folder, l := range all {
		for _, field := range [listingFields]string{
			folder, strconv.FormatInt(l.modified, 10), strconv.Itoa(l.entries), strconv.FormatBool(l.repository),
			strings.Join(l.folders, "/"), strings.Join(l.credentials, "/"), strings.Join(l.settings, "/"),
		} {
			body.WriteString(field)
			body.WriteByte(0)
		}
	}
	if c.project.data != nil {
		_ = c.project.data.WriteUnsynced(c.project.Stored(name), []byte(listingsHeader(body.String())+"\n"+body.String()))
	}
}

const listingFields = 7

func listingsHeader(body string) string {
	return listingsFormat + " " + strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(body))), 16)
}

// loadListings gives nil for a cache that is missing or damaged.
func (c *listingCache) loadListings(name string) listings {
	if c.project.data == nil {
		return nil
	}
	raw, _ := c.project.data.Read(c.project.Stored(name))
	header, body, whole := strings.Cut(string(raw), "\n")
	if !whole || header != listingsHeader(body) {
		return nil
	}
	names := func(joined string) []string { return strings.FieldsFunc(joined, func(r rune) bool { return r == '/' }) }
	fields := strings.Split(body, "\x00")
	all := make(listings, len(fields)/listingFields)
	for ; len(fields) >= listingFields; fields = fields[listingFields:] {
		l := listing{repository: fields[3] == "true", folders: names(fields[4]), credentials: names(fields[5]), settings: names(fields[6])}
		l.modified, _ = strconv.ParseInt(fields[1], 10, 64)
		l.entries, _ = strconv.Atoi(fields[2])
		all[fields[0]] = l
	}
	return all
}
