package location

import (
	"net/url"
	"testing"
)

func FuzzAPathSurvivesItsURI(f *testing.F) {
	for _, seed := range []string{"file:///c%3A/a%20b/../x", "file://server/share/a", "FILE:/a/%25/#?é", `file:////server\share`, "file://localhost/c:"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, uri string) {
		for _, system := range []System{"linux", "windows"} {
			name, ok := system.Path(uri)
			if !ok {
				continue
			}
			written := system.URI(name)
			if again, ok := system.Path(written); !ok || again != name {
				t.Errorf("%s: %q, %q, %q, and then %q", system, uri, name, written, again)
			}
			if parsed, err := url.Parse(written); system == "linux" && (err != nil || parsed.Path != name) {
				t.Errorf("another reader takes %q for %v, %v", written, parsed, err)
			}
			if below, ok := system.Below(name, name+"/x"); !ok || below != "x" {
				t.Errorf("%s: below %q is %q", system, name, below)
			}
		}
	})
}
