package changes

import (
	"path"
	"slices"

	"localagent/core/diff"
	"localagent/tools/changes/internal/archive"
)

// maxMovePairs bounds the comparisons that look for a file which was moved and also edited.
const maxMovePairs = 400

// pairMoves joins a deletion and a creation into one move where they share most
// of their lines, so that a review shows what differs and not both files whole.
func pairMoves(files []archive.File, content contents) []archive.File {
	var deleted, added []int
	byHash := map[string]int{}
	for i, f := range files {
		switch {
		case f.IsOpaque() || f.Contested:
		case f.After == nil:
			deleted, byHash[f.Before.Hash] = append(deleted, i), i
		case f.Before == nil:
			added = append(added, i)
		}
	}
	moved := map[archive.Name]bool{}
	for _, to := range added {
		from, found := byHash[files[to].After.Hash]
		if !found && len(deleted)*len(added) <= maxMovePairs {
			from, found = mostAlike(files, deleted, files[to], content)
		}
		if found && !moved[files[from].Path] {
			files[to].From, files[to].Before, moved[files[from].Path] = files[from].Path, files[from].Before, true
			_, _ = compareAll(files[to:to+1], content) // for its counts of lines; the contents are in memory
		}
	}
	return slices.DeleteFunc(files, func(f archive.File) bool { return moved[f.Path] })
}

func mostAlike(files []archive.File, deleted []int, added archive.File, content contents) (best int, found bool) {
	after, _ := content(added.After.Hash)
	lines, most := map[string]bool{}, 0.5
	for _, line := range diff.Lines(string(after)) {
		lines[line] = true
	}
	for _, i := range deleted {
		if path.Ext(string(files[i].Path)) != path.Ext(string(added.Path)) {
			continue
		}
		before, _ := content(files[i].Before.Hash)
		shared := 0
		for _, line := range diff.Lines(string(before)) {
			if lines[line] {
				shared += len(line)
			}
		}
		if share := float64(shared) / float64(max(len(before), len(after), 1)); share > most {
			best, found, most = i, true, share
		}
	}
	return best, found
}
