//go:build !linux

package fence

func overlayFileSystems(string, string) (name string, possible bool) { return "", false }

func hasUserAttributes(string) bool { return false }
