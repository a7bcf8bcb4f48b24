package automation

import (
	"os"
	"path/filepath"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/policy"
)

// desktop is the desktop as one session sees it. Each system has its own app,
// knownFolder, folderOpener, websiteOpener, ownWindow, notifier and clipboard.
type desktop struct {
	session *core.Session
	// home is the working folder of every program that is started. It is not the project, because Windows
	// would load libraries from there.
	home string
}

func deskOf(s *core.Session) desktop {
	home, err := os.UserHomeDir()
	if info, statErr := os.Stat(home); err != nil || statErr != nil || !info.IsDir() {
		home = os.TempDir()
	}
	return desktop{s, project.Real(home)}
}

func (d desktop) shipped() []entry {
	app := func(id, description string) entry {
		return entry{id: id, description: description, find: func() (*preparedAction, error) { return d.prepareLaunch(d.app(id)) }}
	}
	known := func(name string) entry {
		return entry{id: "folder." + name, description: "Open your " + name + " folder.", find: func() (*preparedAction, error) {
			path, err := d.knownFolder(name)
			if err != nil {
				return nil, err
			}
			return d.folder(path)
		}}
	}
	website := func(name, address string) entry {
		return entry{id: "website." + name, description: "Open " + address + " in your browser.", find: func() (*preparedAction, error) {
			return d.prepareLaunch(d.websiteOpener(address))
		}}
	}
	return []entry{
		app("app.notepad", "Open the text editor."),
		app("app.calculator", "Open the calculator."),
		app("app.explorer", "Open the file manager."),
		app("app.paint", "Open the drawing program."),
		known("desktop"),
		known("documents"),
		known("downloads"),
		{id: "folder.project", description: "Open the project's folder.", find: func() (*preparedAction, error) {
			return d.folder(d.session.Project.Root)
		}},
		website("github", "https://github.com/"),
		website("mdn", "https://developer.mozilla.org/"),
		website("npm", "https://www.npmjs.com/"),
		website("nodejs", "https://nodejs.org/"),
		{id: "window.local-agent", description: "Bring the window that localagent runs in to the front.", find: d.ownWindow},
		app("script.task-manager", "Open the list of running programs."),
		app("script.system-info", "Open the system's information."),
		{id: readID, description: "Read the clipboard's text.", find: d.prepareClipboardRead},
	}
}

// folder refuses anything but a folder, because an opener would run a file.
func (d desktop) folder(path string) (*preparedAction, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return nil, fault.New(fault.NotFound, "There is no folder %s.", path).WithHint("Create it, or correct its path.")
	}
	return d.prepareLaunch(d.folderOpener(path))
}

func (d desktop) inProject(path string) bool {
	relative, err := filepath.Rel(d.session.Project.Root, project.Real(path))
	return err == nil && !policy.Outside(filepath.ToSlash(relative))
}

// untrustedFolder is the folder from which no program is run: the project. A home folder does not count as
// one, since people keep their own programs there.
func (d desktop) untrustedFolder() string {
	if d.inProject(d.home) {
		return ""
	}
	return d.session.Project.Root
}
