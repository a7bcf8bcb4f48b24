//go:build !linux

package fence

import "os/exec"

func fileSystems(string, string) string { return "" }

func mountPoints() []string { return nil }

func reusesLayers() bool { return false }

func hasUserAttributes(string) bool { return false }

func detach(*exec.Cmd) {}
