package automation

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"localagent/core/fault"
	"localagent/core/process"
	"localagent/core/store"
	"localagent/core/text"
)

const (
	fileManagers = "nautilus dolphin thunar nemo caja pcmanfm pcmanfm-qt"
	browsers     = "firefox firefox-esr firefox-bin chrome chromium brave msedge vivaldi-bin opera epiphany"
)

// firstInstalled returns the first of several fixed command lines whose program is installed.
func (d desktop) firstInstalled(candidates ...string) ([]string, error) {
	if os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "" {
		return nil, fault.New(fault.NotFound, "There is no desktop: neither DISPLAY nor WAYLAND_DISPLAY is set.").
			WithHint("Run it in a terminal on the desktop.")
	}
	var names []string
	for _, candidate := range candidates {
		argv := strings.Fields(candidate)
		if path, err := process.Find(argv[0], d.untrustedFolder()); err == nil {
			return append([]string{path}, argv[1:]...), nil
		}
		names = append(names, argv[0])
	}
	return nil, fault.New(fault.NotFound, "It needs one of: %s.", strings.Join(names, ", ")).WithHint("Install one.")
}

func (d desktop) app(id string) (launch, error) {
	var candidates string
	switch id {
	case "app.notepad":
		candidates = "gnome-text-editor gedit kwrite kate mousepad xed pluma featherpad"
	case "app.calculator":
		candidates = "gnome-calculator kcalc galculator mate-calc qalculate-gtk xcalc"
	case "app.explorer":
		candidates = fileManagers
	case "app.paint":
		candidates = "pinta kolourpaint drawing mtpaint krita gimp"
	case "script.task-manager":
		candidates = "gnome-system-monitor plasma-systemmonitor xfce4-taskmanager mate-system-monitor qps lxtask"
	case "script.system-info":
		candidates = "kinfocenter hardinfo2 hardinfo cpu-x xfce4-about"
	}
	argv, err := d.firstInstalled(strings.Fields(candidates)...)
	if err != nil {
		return launch{}, err
	}
	return launch{argv: argv, names: []string{filepath.Base(argv[0])}}, nil
}

func (d desktop) opener(target, names string) (launch, error) {
	argv, err := d.firstInstalled("xdg-open", "gio open")
	return launch{argv: append(argv, target), names: strings.Fields(names), opener: true}, err
}

func (d desktop) folderOpener(path string) (launch, error) { return d.opener(path, fileManagers) }

func (d desktop) websiteOpener(address string) (launch, error) { return d.opener(address, browsers) }

// knownFolder reads user-dirs.dirs, where the folders have their names in the user's language.
func (d desktop) knownFolder(name string) (string, error) {
	key := "XDG_" + strings.ToUpper(strings.Replace(name, "downloads", "download", 1)) + "_DIR="
	path := filepath.Join(d.home, strings.ToUpper(name[:1])+name[1:])
	raw, _ := store.ReadLimited(
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(d.home, ".config")), "user-dirs.dirs"), 64<<10)
	for line := range strings.Lines(text.Plain(raw)) {
		value, found := strings.CutPrefix(strings.TrimSpace(line), key)
		if !found {
			continue
		}
		value = strings.TrimSuffix(strings.TrimPrefix(value, `"`), `"`)
		value = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`").Replace(value)
		if rest, inHome := strings.CutPrefix(value, "$HOME"); inHome {
			path = filepath.Join(d.home, rest)
		} else if filepath.IsAbs(value) {
			path = value
		}
	}
	return path, nil
}

func (d desktop) ownWindow() (*preparedAction, error) {
	number, _ := strconv.ParseUint(os.Getenv("WINDOWID"), 10, 32)
	id := strconv.FormatUint(number, 10)
	raise, err := d.firstInstalled("xdotool windowactivate "+id, "wmctrl -i -a "+id)
	if err != nil {
		return nil, err
	}
	if number == 0 {
		return nil, fault.New(fault.NotFound, "This terminal does not name its window in WINDOWID.").
			WithHint("Use one that does, such as xterm or Konsole on X11.")
	}
	ask, _ := d.firstInstalled("xdotool getactivewindow")
	return d.prepareRaise(raise, ask, func(answer string) bool { return strings.TrimSpace(answer) == id }), nil
}

func (d desktop) notifier(title, message string) (*preparedAction, error) {
	argv, err := d.firstInstalled("notify-send --app-name=localagent --")
	if err != nil {
		return nil, err
	}
	// notify-send reads backslashes in a message as escapes, and the desktop reads markup.
	return d.prepareNotification(
		append(argv, title, strings.NewReplacer(`\`, `\\`, "&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(message))), nil
}

func (d desktop) clipboard() (systemClipboard, error) {
	readers := []string{"xclip -selection clipboard -out", "xsel --clipboard --output"}
	writers := []string{"xclip -selection clipboard -in", "xsel --clipboard --input"}
	if os.Getenv("WAYLAND_DISPLAY") != "" {
		readers = append([]string{"wl-paste --no-newline --type text"}, readers...)
		writers = append([]string{"wl-copy --type text/plain;charset=utf-8"}, writers...)
	}
	reader, readErr := d.firstInstalled(readers...)
	writer, writeErr := d.firstInstalled(writers...)
	return d.clipboardFromPrograms(reader, writer), cmp.Or(readErr, writeErr)
}

func snapshotDesktop() desktopSnapshot {
	now := desktopSnapshot{programs: map[int]program{}}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		raw, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The name may itself hold brackets. After it come the state, parent, group and session.
		stat := string(raw)
		opens, closes := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
		if fields := strings.Fields(stat[closes+1:]); opens >= 0 && len(fields) > 3 && fields[0] != "Z" {
			session, _ := strconv.Atoi(fields[3])
			now.programs[pid] = program{stat[opens+1 : closes], session}
		}
	}
	return now
}
