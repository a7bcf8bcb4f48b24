// Package location turns file URIs into paths and back. It is pure: it never
// looks at the disk, so every system's forms can be tested on any other.
package location

import (
	"fmt"
	"net/url"
	"path"
	"runtime"
	"strings"
)

// System is a value of runtime.GOOS.
type System string

// Here is the system that the program runs on.
const Here = System(runtime.GOOS)

// Path returns the path of a file URI. ok is false for any other URI.
func (s System) Path(uri string) (_ string, ok bool) {
	const scheme = "file:"
	if len(uri) <= len(scheme) || !strings.EqualFold(uri[:len(scheme)], scheme) {
		return "", false
	}
	// A client that does not encode a name means its % literally.
	name := uri[len(scheme):]
	if decoded, err := url.PathUnescape(name); err == nil {
		name = decoded
	}
	if s == "windows" {
		name = strings.ReplaceAll(name, `\`, "/")
	}
	host := ""
	if rest, named := strings.CutPrefix(name, "//"); named && (s != "windows" || !hasDrive(rest)) {
		if s == "windows" {
			rest = strings.TrimPrefix(rest, "//") // file:////server/share
		}
		host, name, _ = strings.Cut(rest, "/")
		name = "/" + name
		if strings.EqualFold(host, "localhost") && (s != "windows" || hasDrive(name[1:])) {
			host = ""
		}
	}
	if strings.ContainsRune(name, 0) {
		return "", false
	}
	if s != "windows" {
		return path.Clean(name), host == "" && path.IsAbs(name)
	}
	name = strings.TrimLeft(name, "/")
	switch {
	case strings.Contains(host, ":"):
		return "", false // no server has such a name, and it would be read back as a drive
	case host != "":
		name = "//" + host + path.Clean("/"+name)
	case hasDrive(name):
		name = strings.ToUpper(name[:2]) + path.Clean("/"+name[2:])
	default:
		return "", false
	}
	return strings.ReplaceAll(name, "/", `\`), true
}

func hasDrive(name string) bool {
	return len(name) >= 2 && name[1] == ':' && name[0]|0x20 >= 'a' && name[0]|0x20 <= 'z'
}

// URI returns the URI of an absolute path.
func (s System) URI(name string) string {
	uri := []byte("file://")
	if s == "windows" {
		name = strings.ReplaceAll(name, `\`, "/")
		if hasDrive(name) {
			uri, name = append(uri, "/"+name[:2]...), name[2:]
		}
		name = strings.TrimPrefix(name, "//")
	}
	for _, b := range []byte(name) {
		if letter := b | 0x20; letter >= 'a' && letter <= 'z' || b >= '-' && b <= '9' || b == '_' || b == '~' {
			uri = append(uri, b)
		} else {
			uri = fmt.Appendf(uri, "%%%02X", b)
		}
	}
	return string(uri)
}

// Key is the same for all spellings of a path that the system treats as one.
func (s System) Key(name string) string {
	if s == "windows" || s == "darwin" {
		return strings.ToLower(name)
	}
	return name
}

// Below returns a clean path's name inside a folder, with forward slashes. The
// folder's own is ".".
func (s System) Below(folder, name string) (_ string, ok bool) {
	split := func(p string) []string {
		return strings.FieldsFunc(p, func(r rune) bool { return r == '/' || r == '\\' && s == "windows" })
	}
	above, parts := split(folder), split(name)
	for i, part := range above {
		if i == len(parts) || s.Key(part) != s.Key(parts[i]) {
			return "", false
		}
	}
	return path.Clean(strings.Join(parts[len(above):], "/")), true
}
