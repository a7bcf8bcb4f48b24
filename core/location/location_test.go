package location

import "testing"

func TestEverySpellingOfAURIGivesItsPath(t *testing.T) {
	for _, c := range []struct {
		system    System
		uri, path string
	}{
		{"windows", "file:///c%3A/My%20Code/a.go", `C:\My Code\a.go`},
		{"windows", "file:///C:/My Code/a.go", `C:\My Code\a.go`},
		{"windows", "FILE:/c:/a/../b/", `C:\b`},
		{"windows", `file://C:\a\b`, `C:\a\b`},
		{"windows", "file:///c%3a", `C:\`},
		{"windows", "file://localhost/C:/a", `C:\a`},
		{"windows", "file://server/share/a%20b", `\\server\share\a b`},
		{"windows", "file:////server/share/a", `\\server\share\a`},
		{"windows", "file://localhost/share/a", `\\localhost\share\a`},
		{"windows", "file://wsl%24/Ubuntu/home", `\\wsl$\Ubuntu\home`},
		{"windows", "file:///home/a", ""},
		{"linux", "file:///home/ada/caf%C3%A9%23%3F+.go", "/home/ada/café#?+.go"},
		{"linux", "file:///home/100%/c#", "/home/100%/c#"},
		{"linux", "file://localhost/a", "/a"},
		{"linux", "file:/a//b", "/a/b"},
		{"linux", "file://server/a", ""},
		{"linux", "file:a", ""},
		{"linux", "file:///a%00b", ""},
		{"linux", "untitled:Untitled-1", ""},
		{"linux", "", ""},
	} {
		path, ok := c.system.Path(c.uri)
		if ok != (c.path != "") || ok && path != c.path {
			t.Errorf("%s: %s gives %q, %v; want %q", c.system, c.uri, path, ok, c.path)
		}
		if again, _ := c.system.Path(c.system.URI(c.path)); ok && again != c.path {
			t.Errorf("%s: %s comes back from %s as %s", c.system, c.path, c.system.URI(c.path), again)
		}
	}
}

func TestAPathIsBelowAFolderByWholeNames(t *testing.T) {
	for _, c := range []struct {
		system             System
		folder, path, want string
	}{
		{"windows", `C:\Code`, `c:\CODE\Src\a.go`, "Src/a.go"},
		{"windows", `\\Server\share`, `\\server\share\a`, "a"},
		{"windows", `C:\Code`, `D:\Code\a`, ""},
		{"darwin", "/Code", "/code", "."},
		{"linux", "/Code", "/code/a", ""},
		{"linux", "/code", "/code-old/a", ""},
		{"linux", "/code/a", "/code", ""},
	} {
		if got, _ := c.system.Below(c.folder, c.path); got != c.want {
			t.Errorf("%s: %s in %s is %q, want %q", c.system, c.path, c.folder, got, c.want)
		}
	}
}
