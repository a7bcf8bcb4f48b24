//go:build !windows

package workspace

import "os"

func makeLink(destination, at string) error { return os.Symlink(destination, at) }
