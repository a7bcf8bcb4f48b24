package automation

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/process"
	"localagent/core/store"
	"localagent/policy"
)

const (
	personalFile = "automation.toml"
	maxEntries   = 200
	maxIDLength  = 64
)

// definition is an entry as the user writes it, with one of Run, Folder and Website.
type definition struct {
	ID          string   `toml:"id"`
	Description string   `toml:"description"`
	Run         []string `toml:"run"`
	// Process names what Run hands over to, when it is only a launcher.
	Process string `toml:"process"`
	Folder  string `toml:"folder"`
	Website string `toml:"website"`
}

func (d desktop) personal() ([]entry, error) {
	var file struct {
		Actions []definition `toml:"action"`
	}
	source, err := store.LoadTOML(d.session.Data.Path(personalFile), &file)
	if err != nil {
		return nil, err
	}
	if len(file.Actions) > maxEntries {
		return nil, source.Errorf("action", "There are more than %d entries.", maxEntries).WithHint("Remove some.")
	}
	var entries []entry
	taken := append(ids(d.shipped()), notifyID, writeID)
	for i, written := range file.Actions {
		written.ID = strings.ToLower(strings.TrimSpace(written.ID))
		if key, problem, hint := written.mistake(taken); problem != "" {
			return nil, source.Errorf(fmt.Sprintf("action.%d.%s", i, key), "%s", problem).WithHint("%s", hint)
		}
		taken = append(taken, written.ID)
		entries = append(entries, entry{
			id: written.ID, description: cmp.Or(written.Description, "One of your own entries."), personal: true,
			find: func() (*preparedAction, error) { return d.findPersonal(written) },
		})
	}
	return entries, nil
}

func (w definition) mistake(taken []string) (key, problem, hint string) {
	ways := slices.DeleteFunc([]bool{w.Run != nil, w.Folder != "", w.Website != ""}, func(given bool) bool { return !given })
	switch {
	case w.ID == "" || len(w.ID) > maxIDLength || w.ID[0] == '-' || strings.Trim(w.ID, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "":
		return "id", fmt.Sprintf("%.80q cannot be used as an id.", w.ID), "Use up to 64 letters, digits, dots, - and _, as in app.editor."
	case slices.Contains(taken, w.ID):
		return "id", "The id " + w.ID + " is taken.", "Choose another."
	case len(ways) != 1:
		return "id", w.ID + " needs exactly one of run, folder and website.", "Give each an entry of its own."
	case w.Run != nil && (len(w.Run) == 0 || w.Run[0] == "" || strings.ContainsAny(w.Run[0], `/\:`) && !filepath.IsAbs(w.Run[0])):
		return "run", "run must start with a program's whole path, or with its bare name.", "Put each argument in a string of its own after it."
	case w.Run == nil && w.Process != "":
		return "process", "process goes only with run.", "Remove it."
	case w.Folder != "" && !filepath.IsAbs(w.Folder):
		return "folder", w.Folder + " is not a whole path.", "Start it at the drive or the root."
	case w.Website != "" && !isWebsite(w.Website):
		return "website", fmt.Sprintf("%.200q is not a web address.", w.Website), "Start it with https:// or http://, and write a space as %20."
	}
	return "", "", ""
}

// isWebsite accepts only web addresses. An opener would pass any other scheme to whichever program has
// registered it.
func isWebsite(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http") && parsed.Host != "" &&
		!strings.ContainsFunc(address, func(r rune) bool { return r == '"' || unicode.IsSpace(r) })
}

func (d desktop) findPersonal(w definition) (*preparedAction, error) {
	switch {
	case w.Folder != "":
		return d.folder(filepath.Clean(w.Folder))
	case w.Website != "":
		return d.prepareLaunch(d.websiteOpener(w.Website))
	}
	path, err := process.Find(w.Run[0], d.untrustedFolder())
	if err != nil {
		return nil, fault.From(err).WithHint("Correct run in %s.", d.session.Data.Path(personalFile))
	}
	if approved, _ := d.session.Project.Approval().Holds(); approved && d.inProject(path) {
		return nil, fault.New(fault.Denied, "%s lies in the project, where a model could change it.", path).
			WithHint("Move it elsewhere, or make it a command in .localagent/commands.toml.")
	}
	return d.prepareLaunch(launch{argv: append([]string{path}, w.Run[1:]...), names: []string{cmp.Or(w.Process, filepath.Base(path))}}, nil)
}

// action ties a grant for one of the user's entries to the entry's current command.
func (e entry) action(found *preparedAction) policy.Action {
	action := actionFor(e.id)
	if e.personal {
		hash := sha256.Sum256(fmt.Appendf(nil, "%q", found.argv))
		action.Definition = hex.EncodeToString(hash[:16])
	}
	return action
}

func defined(s *core.Session) (actions []policy.Action, err error) {
	entries, err := deskOf(s).personal()
	for _, e := range entries {
		if found, err := e.find(); err == nil {
			actions = append(actions, e.action(found))
		}
	}
	return actions, err
}
