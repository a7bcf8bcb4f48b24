//go:build !windows

package text

// systemCodePage is the commonest code page, since this system has none of its own.
func systemCodePage() uint32 { return 1252 }
