package automation

import (
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"

	"localagent/core/fault"
	"localagent/core/process"
)

// systemProgram asks Windows for its folder, since an environment variable could lie.
func systemProgram(folder func() (string, error), name string, args ...string) ([]string, error) {
	dir, err := folder()
	if err != nil {
		return nil, err
	}
	path, err := process.Find(filepath.Join(dir, name), "")
	if err != nil {
		return nil, fault.From(err).WithHint("Install it from the Microsoft Store, or under Optional features.")
	}
	return append([]string{path}, args...), nil
}

// storeAliases holds the launchers of apps from the Store, as Paint is on Windows 11.
func storeAliases() (string, error) {
	local, err := windows.KnownFolderPath(windows.FOLDERID_LocalAppData, 0)
	return filepath.Join(local, "Microsoft", "WindowsApps"), err
}

func (desktop) app(id string) (launch, error) {
	var names []string
	switch id {
	case "app.explorer":
		return explorer()
	case "app.notepad":
		names = []string{"notepad.exe"}
	case "app.calculator":
		names = []string{"calc.exe", "CalculatorApp.exe", "Calculator.exe", "win32calc.exe"}
	case "app.paint":
		names = []string{"mspaint.exe"}
	case "script.task-manager":
		names = []string{"taskmgr.exe"}
	case "script.system-info":
		names = []string{"msinfo32.exe"}
	}
	argv, err := systemProgram(windows.GetSystemDirectory, names[0])
	if err != nil {
		if alias, missing := systemProgram(storeAliases, names[0]); missing == nil {
			argv, err = alias, nil
		}
	}
	return launch{argv: argv, names: names}, err
}

// explorer exits with status 1 when all is well.
func explorer(args ...string) (launch, error) {
	argv, err := systemProgram(windows.GetSystemWindowsDirectory, "explorer.exe", args...)
	return launch{argv: argv, names: []string{"explorer.exe"}, opener: true, ignoreExitStatus: true}, err
}

func (desktop) folderOpener(path string) (launch, error) { return explorer(path) }

func (desktop) websiteOpener(address string) (launch, error) {
	argv, err := systemProgram(windows.GetSystemDirectory, "rundll32.exe", "url.dll,FileProtocolHandler", address)
	return launch{argv: argv, names: strings.Fields("msedge chrome firefox brave opera vivaldi"), opener: true}, err
}

// knownFolder asks Windows, since OneDrive and group policy move these folders.
func (desktop) knownFolder(name string) (string, error) {
	id := windows.FOLDERID_Desktop
	switch name {
	case "documents":
		id = windows.FOLDERID_Documents
	case "downloads":
		id = windows.FOLDERID_Downloads
	}
	path, err := windows.KnownFolderPath(id, windows.KF_FLAG_DONT_VERIFY)
	if err != nil {
		return "", fault.New(fault.NotFound, "Windows has no %s folder for you: %w.", name, err).WithHint("Check its location in Explorer.")
	}
	return path, nil
}

// call is for the functions that x/sys lacks. Its error means something only
// when the result says that the call failed.
//
//go:uintptrescapes
func call(library, function string, args ...uintptr) (uintptr, error) {
	result, _, err := windows.NewLazySystemDLL(library).NewProc(function).Call(args...)
	return result, err
}

// user32 calls a function of user32.dll and drops its error, which says nothing useful.
//
//go:uintptrescapes
func user32(function string, args ...uintptr) uintptr {
	result, _ := call("user32.dll", function, args...)
	return result
}
