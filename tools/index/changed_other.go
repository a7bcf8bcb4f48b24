//go:build !linux && !darwin

package index

import "io/fs"

// changeTime is not in a listing of a folder on Windows.
func changeTime(fs.FileInfo) int64 { return 0 }
