package patch

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"localagent/core/text"
)

// undoShellEncoding undoes what a shell did to a patch in saving it. Any other patch keeps
// its bytes, since each file in it may have an encoding of its own.
func undoShellEncoding(raw []byte) string {
	doc, err := text.Decode(raw)
	if err != nil {
		return string(raw)
	}
	switch name := doc.Encoding(); {
	case name == "UTF-8 with BOM":
		return repairMojibake(strings.TrimPrefix(string(raw), "\ufeff"))
	case strings.HasPrefix(name, "UTF-16"), strings.HasPrefix(name, "UTF-32"):
		return repairMojibake(doc.Text())
	}
	return string(raw)
}

// repairMojibake repairs text saved by Windows PowerShell, which decodes a program's UTF-8 in the
// console's code page, so that é becomes ├⌐. Real text almost never gives valid UTF-8 when it is
// encoded back to that page.
func repairMojibake(saved string) string {
	if text.IsASCII(saved) {
		return saved
	}
	pages := []*charmap.Charmap{charmap.CodePage437, charmap.CodePage850, charmap.CodePage852}
	// Some Russian words do pass that test, but have no box-drawing characters.
	if strings.ContainsAny(saved, "╨╤") {
		pages = append(pages, charmap.CodePage866)
	}
	for _, page := range pages {
		if original, err := page.NewEncoder().String(saved); err == nil && utf8.ValidString(original) {
			return original
		}
	}
	return saved
}
