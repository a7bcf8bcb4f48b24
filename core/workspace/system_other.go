//go:build !linux

package workspace

// Only Linux can show a fork at the project's own path.

func forkable(string) bool { return false }

func ownsWholly(string) bool { return false }

func isOpaque(string) bool { return false }

func takeOriginMark(string) bool { return false }
