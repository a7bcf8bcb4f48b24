//go:build !windows

package project

import "os"

func replaceFile(*os.Root, string, string, string) (bool, error) { return false, nil }
