package fence

import (
	"strings"
	"testing"
)

func TestRegistrySettingsKeepTheirAddressesAndLoseTheirTokens(t *testing.T) {
	for name, c := range map[string]struct {
		format      settingsFormat
		given, want string
	}{
		"npm": {
			(*redactor).lines,
			"registry=https://me:hunter2@npm.test/ ; was hunter2\r\n@authteam:registry = https://a.test/\r\n//npm.test/:_authToken=hunter2\r\n" +
				"# _auth=hunter2\r\n//npm.test/:_password=hunter2\r\nkey=hunter2\r\nhttps-proxy=http://corp.test\r\ninit-author-name=Me\r\n",
			"registry=https://npm.test/\n@authteam:registry = https://a.test/\ninit-author-name=Me\n",
		},
		"npm, indented": {(*redactor).lines, "  _auth=hunter2\n  fund=false\n      _password=hunter2\n", "  fund=false\n"},
		"pip": {
			(*redactor).lines,
			"[global]\nindex-url: https://hunter2@pip.test/simple\nextra-index-url =\n  https://me:hun=ter2@auth.test/simple\n  https://b.test/\n" +
				"password =\n  hunter 2\nproxy = http://corp.test\n[install]\n  user = true\n",
			"[global]\nindex-url: https://pip.test/simple\nextra-index-url =\n  https://auth.test/simple\n  https://b.test/\n[install]\n  user = true\n",
		},
		"a token in the path": {(*redactor).lines, "registry=https://a.test/ghp_" + strings.Repeat("a1B2c3", 6) + "/me\n", ""},
		"go": {
			(*redactor).lines,
			"GOPROXY=https://me:hunter2@a.test,https://me:hunter2@b.test|direct\nGONOPROXY=corp.test\nGOAUTH=echo hunter2\n",
			"GOPROXY=https://a.test,https://b.test|direct\nGONOPROXY=corp.test\n",
		},
		"yarn 1": {(*redactor).lines, "registry \"https://a.test\"\n\"//a.test/:_authToken\" hunter2\n", "registry \"https://a.test\"\n"},
		"cargo": {
			(*redactor).toml,
			"registries = { auth-team = { index = 'sparse+https://me:hunter2@a.test/', token = '''\nhunter2''' } }\n" +
				"env.API_KEY = { value = 'hunter2' }\nhttp.proxy = 'corp.test'\nbuild.rustflags = ['-C', 'lto'] # hunter2",
			"[build]\n  rustflags = [\"-C\", \"lto\"]\n\n[env]\n\n[http]\n\n[registries]\n  [registries.auth-team]\n    index = \"sparse+https://a.test/\"\n",
		},
		"uv":          {(*redactor).toml, "[[index]]\nurl = 'https://me:hunter2@a.test'", "[[index]]\n  url = \"https://a.test\"\n"},
		"broken TOML": {(*redactor).toml, "token = 'hunter2", ""},
		"yarn": {
			(*redactor).yaml,
			"npmScopes:\n  mine:\n    npmRegistryServer: https://a.test\n    npmAuthToken: >\n      hunter2\n",
			"npmScopes:\n  mine:\n    npmRegistryServer: https://a.test\n",
		},
	} {
		if got := c.format(&redactor{}, c.given); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func FuzzNoSettingsLineShowsAToken(f *testing.F) {
	f.Add("[global]\na =\n", "  ", "\n  b")
	f.Add("a=b\r\n", "", " # c")
	f.Fuzz(func(t *testing.T, before, indent, after string) {
		if strings.Contains(before+indent+after, "hunter2") || strings.Trim(indent, " \t") != "" {
			t.Skip()
		}
		for _, line := range []string{"//a.test/:_authToken=hunter2", "url = https://me:hunter2@a.test/", "# hunter2"} {
			if got := new(redactor).lines(before + "\n" + indent + line + "\n" + after); strings.Contains(got, "hunter2") {
				t.Errorf("got %q", got)
			}
		}
	})
}
