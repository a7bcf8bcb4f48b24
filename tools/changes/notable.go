package changes

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"localagent/core/effects"
	"localagent/core/notable"
	"localagent/tools/changes/internal/archive"
)

// notableIn lists the files of a change that deserve a closer look.
func notableIn(files []archive.File) (found []effects.Notable) {
	for _, f := range files {
		note := func(kind string) { found = append(found, effects.Notable{Path: string(f.Path), Kind: kind}) }
		if kind := cmp.Or(notable.KindOf(string(f.Path)), notable.KindOf(string(f.From))); kind != "" {
			note(kind)
		}
		switch {
		case f.After == nil:
		case f.After.IsOpaque() && f.After.Opaque.Link != "":
			note("link")
		case isProgram(string(f.Path), f.After) && !isProgram(string(f.Source()), f.Before):
			note("executable")
		}
	}
	return found
}

// isProgram goes by the extension too, since Windows has no mode for it.
func isProgram(name string, v *archive.Version) bool {
	extension := strings.ToLower(path.Ext(name))
	return v != nil && (v.Mode&0o111 != 0 || extension != "" && slices.Contains(strings.Fields(programExtensions), extension))
}

const programExtensions = ".exe .com .dll .so .dylib .bat .cmd .ps1 .vbs .msi .jar"
