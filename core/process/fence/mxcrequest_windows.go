package fence

import (
	"os"
	"path/filepath"
	"slices"

	"localagent/core/project"
)

// mxcRequest is version 1.0.0 of the configuration that MXC's wxc-exec.exe reads.
type mxcRequest struct {
	Version     string        `json:"version"`
	Containment string        `json:"containment"`
	Process     mxcProcess    `json:"process"`
	Filesystem  mxcFilesystem `json:"filesystem"`
	Fallback    struct {
		// Left false: MXC's fallback rewrites the access list of every file that it opens, for every command.
		AllowDaclMutation bool `json:"allowDaclMutation"`
	} `json:"fallback"`
	Network struct {
		Egress struct {
			Default string `json:"default"`
		} `json:"egress"`
		Ingress struct {
			Default      string `json:"default"`
			HostLoopback string `json:"hostLoopback"`
		} `json:"ingress"`
	} `json:"network"`
	UI struct {
		// Left false: most programs cannot start without the window system.
		Disable bool `json:"disable"`
	} `json:"ui"`
	Container struct {
		Capabilities []string `json:"capabilities"`
		UI           struct {
			Isolation string `json:"isolation"`
		} `json:"ui"`
		Filesystem struct {
			// Enumerate may be listed, but not read.
			Enumerate []string `json:"enumeratePaths"`
		} `json:"filesystem,omitzero"`
	} `json:"processContainer"`
	Telemetry struct {
		Enabled bool `json:"enabled"`
	} `json:"telemetry"`
}

type mxcProcess struct {
	CommandLine string   `json:"commandLine"`
	Dir         string   `json:"cwd,omitempty"`
	Env         []string `json:"env"`
}

// mxcFilesystem closes whatever it does not name, but for what Windows opens to every container.
type mxcFilesystem struct {
	ReadWrite []string `json:"readwritePaths,omitempty"`
	ReadOnly  []string `json:"readonlyPaths,omitempty"`
	Denied    []string `json:"deniedPaths,omitempty"`
}

// mxcProbe is what wxc-exec.exe --probe says of this Windows.
type mxcProbe struct {
	Tier   string `json:"tier"`
	Probes struct {
		Denies       bool `json:"baseContainerSupportsDenyPaths"`
		Enumerates   bool `json:"baseContainerSupportsEnumeratePaths"`
		HostLoopback bool `json:"baseContainerSupportsIngressHostLoopbackAllow"`
	} `json:"probes"`
}

func newMXCRequest(process mxcProcess, l layout, probe mxcProbe) mxcRequest {
	action := func(allowed bool) string {
		if allowed {
			return "allow"
		}
		return "deny"
	}
	r := mxcRequest{Version: "1.0.0", Containment: "processcontainer", Process: process, Filesystem: mxcPaths(l)}
	// Windows has one right for both directions on the local network.
	r.Network.Egress.Default, r.Network.Ingress.Default = action(l.Network), action(l.Network)
	r.Network.Ingress.HostLoopback = action(l.Network && probe.Probes.HostLoopback)
	// Toolchains find themselves through the registry, and PowerShell needs the desktop's handles.
	r.Container.Capabilities, r.Container.UI.Isolation = []string{"registryRead"}, "desktop"
	if !probe.Probes.Denies {
		r.Filesystem.Denied = nil // the canary then finds those protections open
	}
	drives, folders := r.Filesystem.above()
	// A grant of a drive's root does not reach into its folders, and no path on the drive resolves without it.
	r.Filesystem.ReadOnly = append(r.Filesystem.ReadOnly, drives...)
	if probe.Probes.Enumerates {
		r.Container.Filesystem.Enumerate = folders
	}
	return r
}

// mxcPaths hides a private folder by leaving it out, and so needs no grant inside a denial.
func mxcPaths(l layout) (paths mxcFilesystem) {
	l.Writable = append(slices.Clone(l.Writable), l.Temp)
	rules := l.rules()
	var show func(path string)
	show = func(path string) {
		decided := rules.at(path).Access
		if decided.hides() || decided == readWrite || withinAny(path, paths.ReadOnly) || !canOpen(path) {
			return
		}
		holdsPrivate := func(r rule) bool { return r.Access == private && within(r.Path, path) }
		if !slices.ContainsFunc(rules, holdsPrivate) && filepath.Dir(path) != path {
			paths.ReadOnly = append(paths.ReadOnly, path)
			return
		}
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if child := filepath.Join(path, entry.Name()); project.Real(child) == child {
				show(child)
			}
		}
	}
	for _, path := range realPaths(slices.Concat(l.Readable, l.Granted)) {
		show(path)
	}
	paths.ReadWrite = l.Writable
	open := slices.Concat(paths.ReadWrite, paths.ReadOnly)
	for _, r := range rules {
		needed := withinAny(r.Path, open) || r.Access == closed && !holdsAny(r.Path, open)
		if r.Access.hides() && needed && canOpen(r.Path) {
			paths.Denied = append(paths.Denied, r.Path)
		}
	}
	paths.ReadOnly = append(paths.ReadOnly, l.Guarded...)
	return paths
}

// above lists the drives and the closed folders that lead to what is open.
func (paths mxcFilesystem) above() (drives, folders []string) {
	open := slices.Concat(paths.ReadWrite, paths.ReadOnly)
	seen := map[string]bool{}
	for _, path := range open {
		for folder := filepath.Dir(path); !seen[folder]; folder = filepath.Dir(folder) {
			seen[folder] = true
			switch {
			case withinAny(folder, open) || withinAny(folder, paths.Denied) || !canOpen(folder):
			case filepath.Dir(folder) != folder:
				folders = append(folders, folder)
			case len(filepath.VolumeName(folder)) == len("C:"):
				drives = append(drives, folder)
			}
		}
	}
	return drives, folders
}

// canOpen matters because MXC refuses a request that names what the user cannot open.
func canOpen(path string) bool {
	file, err := os.Open(path)
	if err == nil {
		_ = file.Close()
	}
	return err == nil
}
