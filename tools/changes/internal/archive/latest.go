package archive

import (
	"cmp"
	"math"
	"os"
	"slices"
	"time"

	"localagent/core/fault"
)

// coarsestTime is twice the step in which FAT keeps a file's time.
const coarsestTime = 4 * time.Second

// Since returns the changes that were updated after a time, oldest first.
func (a *Archive) Since(began time.Time) (found []*Change) {
	names, _ := a.names("")
	for _, name := range names {
		if info, err := os.Stat(a.data.Path(name)); err != nil || info.ModTime().Add(coarsestTime).Before(began) {
			continue
		}
		if c, err := a.load(name); err == nil && c.Updated.After(began) {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(x, y *Change) int { return cmp.Compare(x.Order, y.Order) })
	return found
}

// Latest returns the first of All that is wanted, or nil. An Order is a time in
// microseconds that is never past that of the record's file, so reading goes from
// the newest file back and ends at one too old to matter.
func (a *Archive) Latest(wanted func(*Change) bool, skipped func(error)) (latest *Change, err error) {
	type record struct {
		name    string
		ceiling int64
	}
	names, err := a.names("")
	records := make([]record, len(names))
	for i, name := range names {
		records[i] = record{name, math.MaxInt64}
		if info, err := os.Stat(a.data.Path(name)); err == nil {
			records[i].ceiling = info.ModTime().Add(coarsestTime).UnixMicro()
		}
	}
	slices.SortFunc(records, func(x, y record) int { return cmp.Compare(y.ceiling, x.ceiling) })
	timesHold := true
	for _, r := range records {
		if timesHold && latest != nil && r.ceiling < latest.Order {
			break
		}
		c, err := a.load(r.name)
		if err != nil {
			if !fault.Is(err, fault.NotFound) {
				skipped(err)
			}
			continue
		}
		// A folder that was restored from a backup can have any times.
		timesHold = timesHold && c.Order <= r.ceiling
		if wanted(c) && (latest == nil || c.Order > latest.Order) {
			latest = c
		}
	}
	return latest, err
}
