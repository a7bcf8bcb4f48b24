package changes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/document"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/internal/edit"
)

// narrow takes only the files at or below the paths. Those that an earlier
// narrowing left out are looked for in its rest.
func (a *application) narrow(only []string) error {
	asked := a.change.ID
	for {
		chosen, missing := choose(a.session, a.change.Files, only)
		if missing == "" {
			a.taken = nil
			for i, f := range a.change.Files {
				if chosen[i] {
					a.taken = append(a.taken, f)
				} else {
					a.left = append(a.left, f)
				}
			}
			return nil
		}
		rest, err := archiveOf(a.session).Find(a.change.Rest)
		if err != nil || rest.ID == asked {
			return fault.New(fault.NotFound, "Change %s does not touch %s.", asked, missing).WithHint("See its files with: localagent change show %s", asked)
		}
		a.change = rest
	}
}

func choose(s *core.Session, files []archive.File, only []string) (chosen map[int]bool, missing string) {
	chosen = map[int]bool{}
	for _, name := range only {
		target, matched := s.Project.Action(policy.Read, name).Target, false
		// Another letter case is accepted only when the name as typed matches nothing.
		for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
			within := func(path archive.Name) bool {
				end := len(target)
				return target == "." || len(path) >= end && same(string(path[:end]), target) && (len(path) == end || path[end] == '/')
			}
			for i, f := range files {
				if name != "" && (within(f.Path) || within(f.From)) {
					chosen[i], matched = true, true
				}
			}
			if matched {
				break
			}
		}
		if !matched {
			return nil, fmt.Sprintf("%q", name)
		}
	}
	return chosen, ""
}

func (a *application) content(hash string) ([]byte, error) {
	if content, ok := a.amended[hash]; ok {
		return content, nil
	}
	return archiveOf(a.session).Content(hash)
}

// proposed returns a file's text as the change would leave it.
func (a *application) proposed(path string) (string, error) {
	at := slices.IndexFunc(a.taken, func(f archive.File) bool { return string(f.Path) == path })
	if at < 0 || a.taken[at].After == nil {
		return "", fault.New(fault.Invalid, "The change leaves no %s to edit.", path).WithHint("Take or leave that file as a whole.")
	}
	raw, err := a.content(a.taken[at].After.Hash)
	if err != nil {
		return "", err
	}
	if document.Kind(path, raw) != "" {
		return "", about(path, wholeOnly())
	}
	decoded, err := text.Decode(raw)
	if err != nil {
		return "", about(path, err)
	}
	return decoded.Text(), nil
}

// amend narrows the change to what the person picked.
func (a *application) amend(ctx context.Context, _ core.Permit, picks map[string]core.Pick) error {
	offered := a.taken
	a.taken, a.amended = nil, map[string][]byte{}
	for i, f := range offered {
		pick, picked := picks[string(f.Path)]
		part := f
		if picked {
			var err error
			if part.After, err = a.picked(f, a.shown[i], pick); err != nil {
				return about(string(f.Path), err)
			}
		}
		if !picked || f.From == "" && part.After.Same(f.Before) {
			a.left, a.notes = append(a.left, f), append(a.notes, fmt.Sprintf("The person left out %s: it was not changed.", f.Path))
			continue
		}
		a.taken = append(a.taken, part)
		switch {
		case part.After.Same(f.After):
		case pick.Text != nil:
			a.notes = append(a.notes, fmt.Sprintf("The person edited %s first, so it differs from what was proposed.", f.Path))
		default:
			a.left = append(a.left, archive.File{Path: f.Path, Before: part.After, After: f.After})
			a.notes = append(a.notes, fmt.Sprintf("The person took only some of the edits to %s, so it differs from what was proposed.", f.Path))
		}
	}
	if len(a.taken) == 0 {
		if a.leftOver == archive.Rejected {
			if _, err := reject(ctx, a.session, a.change); err != nil {
				return err
			}
		}
		return fault.New(fault.Declined, "The person took nothing of this change.").WithHint("Nothing was done.")
	}
	a.warnings = warningsOf(a.session, a.taken, a.content)
	if _, err := compareAll(a.taken, a.content); err != nil {
		return err
	}
	_, err := compareAll(a.left, a.content)
	return err
}

// picked returns the version that a pick makes of a file.
func (a *application) picked(f archive.File, shown diff.File, pick core.Pick) (*archive.Version, error) {
	var hunks []diff.Hunk
	for _, at := range slices.Compact(slices.Sorted(slices.Values(pick.Hunks))) {
		if at < 0 || at >= len(shown.Hunks) {
			return nil, fault.New(fault.Invalid, "There is no hunk %d.", at+1).WithHint("Pick from the hunks that were shown.")
		}
		hunks = append(hunks, shown.Hunks[at])
	}
	if pick.Text == nil && (len(hunks) == 0 || len(hunks) == len(shown.Hunks)) {
		return f.After, nil
	}
	if shown.Binary && len(shown.Hunks) > 0 {
		return nil, wholeOnly()
	}
	if f.After == nil {
		return nil, fault.New(fault.Invalid, "A deletion cannot be edited.").WithHint("Take or leave it as a whole.")
	}
	raw, after, err := sides(f, a.content)
	if err != nil {
		return nil, err
	}
	var wanted string
	if pick.Text == nil {
		wanted, err = diff.Apply(text.Plain(raw), hunks)
	} else if wanted = *pick.Text; wanted == text.Plain(after) {
		return f.After, nil
	}
	if err == nil {
		raw, err = edit.SetText(raw, wanted)
	}
	if err != nil {
		return nil, err
	}
	if len(raw) > MaxFile {
		return nil, store.TooLarge("The edited file", MaxFile)
	}
	version := &archive.Version{Hash: archive.Hash(raw), Traits: f.After.Traits}
	a.amended[version.Hash] = raw
	return version, nil
}
