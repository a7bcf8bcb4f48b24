package cmd

import "runtime/debug"

// VersionInfo is the result of --version.
type VersionInfo struct {
	Version string `json:"version"`
}

func (v VersionInfo) Text() string { return "localagent " + v.Version }

// stampedVersion is set by the linker for a release, and never by code.
var stampedVersion string

// Version returns the release's version, or else the one that Go recorded in the build.
func Version() VersionInfo {
	if stampedVersion != "" {
		return VersionInfo{stampedVersion}
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return VersionInfo{info.Main.Version}
	}
	return VersionInfo{"unknown"}
}
