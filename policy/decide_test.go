package policy

import (
	"testing"
	"time"
)

func TestDenyRulesMatchEverySpellingAndGrantsOnlyTheirOwn(t *testing.T) {
	for _, c := range []struct {
		pattern, target string
		denies, grants  bool
	}{
		{"db/**", "db/a/b.sql", true, true},
		{"db", "db/a.sql", true, true},
		{"db/", "db/a.sql", true, true},
		{"./db/*", "db/a.sql", true, true},
		{`db\**`, "db/a.sql", true, true},
		{"/p/db/**", "db/a.sql", true, true},
		{".", "a.sql", true, true},
		{"db/**", "DB/a.sql", true, false},
		{"café/**", "cafe\u0301/a", true, false},
		{"*.sql", "db/a.sql", true, false},
		{"app/[id]/**", "app/[id]/page.tsx", true, false},
		{"[[...slug]].tsx", "pages/[[...slug]].tsx", true, false},
		{"app/[id]/**", "app/i/page.tsx", true, true},
		{"/a.sql", "db/a.sql", false, false},
		{"db/**", "dbx/a.sql", false, false},
		{literal("app/[id]/{x}*.ts"), "app/[id]/{x}*.ts", true, true},
		{literal("app/[id].ts"), "app/i.ts", false, false},
	} {
		action, state := Action{Kind: Write, Target: c.target}, State{Place: Place{Root: "/p"}, Approved: true}
		state.Grants = []Grant{{Kind: Write, Target: c.pattern, Project: "/p"}}
		if got := state.Decide(action).Granted; got != c.grants {
			t.Errorf("a grant for %q covers %q: %t", c.pattern, c.target, got)
		}
		state.User.Rules = []Rule{{Kind: Write, Target: c.pattern, Effect: Deny}}
		if got := state.Decide(action).Effect == Deny; got != c.denies {
			t.Errorf("a rule for %q denies %q: %t", c.pattern, c.target, got)
		}
	}
}

func TestAGrantIsBoundToProjectDefinitionTimeAndTrust(t *testing.T) {
	action := Action{Kind: Command, Target: "test", Definition: "one"}
	for name, c := range map[string]struct {
		change func(*State)
		want   Effect
	}{
		"unchanged":       {func(*State) {}, Allow},
		"another project": {func(s *State) { s.Root = "/q" }, Confirm},
		"redefined":       {func(s *State) { s.Grants[0].Definition = "two" }, Confirm},
		"expired":         {func(s *State) { s.Grants[0].Expires = s.Now }, Confirm},
		"after the web":   {func(s *State) { s.Tainted = true }, Confirm},
	} {
		state := State{Place: Place{Root: "/p"}, Approved: true, Now: time.Unix(100, 0)}
		state.Grants = []Grant{GrantFor(action, state.Place)}
		c.change(&state)
		if state.Decide(action).Effect != c.want {
			t.Errorf("%s: %v", name, state.Decide(action))
		}
	}
}

func TestSomePathsAreDeniedWhateverIsGranted(t *testing.T) {
	for target, rule := range map[string]string{
		".env": RuleCredential, ".ENV": RuleCredential, ".env.": RuleCredential, ".env::$DATA": RuleCredential,
		"app/.env.local": RuleCredential, "prod.env": RuleCredential, ".envrc": RuleCredential, "id_ed25519": RuleCredential,
		"tls/server.KEY": RuleCredential, ".aws/credentials": RuleCredential, ".npmrc": RuleCredential, ".\u017fsh/x": RuleCredential,
		".docker/config.json": RuleCredential, ".git/config": RuleCredential,
		"terraform.tfstate.backup": RuleCredential, "tls.pem.old.bak": RuleCredential, ".npmrc~": RuleCredential, "#.env#": RuleCredential,
		".envs/.production/.django": RuleCredential, "main.go.bak": "grant:", ".env.example.bak": "grant:",
		".git/hooks/pre-commit": RuleProtected, "sub/.GIT/x": RuleProtected, ".g\u200cit/x": RuleProtected, "GIT~1/x": RuleProtected,
		".localagent/commands.toml": RuleProtected, ".localagent./policy.toml": RuleProtected,
		"/etc/passwd": RuleOutside, "../x": RuleOutside, "C:/x": RuleOutside, "//host/share/x": RuleOutside,
		"nul": RuleWindows, "con.txt": RuleWindows, "src/COM1.go": RuleWindows, "lpt²": RuleWindows, "a.txt:x": RuleWindows,
		"a.txt.": RuleWindows, "dir /a": RuleWindows, "C:a.txt": RuleWindows,
		".env.example": "grant:", ".env.local.sample": "grant:", "id_rsa.pub": "grant:", "environment.go": "grant:",
		".gitignore": "grant:", ".github/ci.yml": "grant:", "console.txt": "grant:", "com10": "grant:", "..a": "grant:",
	} {
		state := State{Place: Place{Root: "C:/p", Windows: true}, Approved: true, Grants: []Grant{{Kind: Write, Project: "C:/p"}}}
		if got := state.Decide(Action{Kind: Write, Target: target}); got.Rule != rule {
			t.Errorf("%q: %v, want %s", target, got, rule)
		}
	}
}

func TestOnlyTheUsersExactRuleOpensACredentialFile(t *testing.T) {
	const target = "app/[id]/secrets.yaml"
	allow := func(kind Kind, pattern string) Rule { return Rule{Kind: kind, Target: pattern, Effect: Allow} }
	exact, read, write := ExemptingPattern(target), Action{Kind: Read, Target: target}, Action{Kind: Write, Target: target}
	for name, c := range map[string]struct {
		user, project []Rule
		action        Action
		want          Effect
	}{
		"exact":            {user: []Rule{allow(Read, exact)}, action: read, want: Allow},
		"absolute":         {user: []Rule{allow(Read, "/p/"+exact)}, action: read, want: Allow},
		"backslashes":      {user: []Rule{allow(Read, `.\app\[[]id]\secrets.yaml`)}, action: read, want: Allow},
		"pattern":          {user: []Rule{allow(Read, "**/secrets.yaml"), allow(Read, "app"), allow(Read, "")}, action: read, want: Deny},
		"any kind":         {user: []Rule{allow(AnyKind, exact)}, action: read, want: Deny},
		"confirm":          {user: []Rule{{Kind: Read, Target: exact, Effect: Confirm}}, action: read, want: Deny},
		"project":          {project: []Rule{allow(Read, exact)}, action: read, want: Deny},
		"narrowed":         {user: []Rule{allow(Read, exact)}, project: []Rule{{Kind: Read, Effect: Deny}}, action: read, want: Deny},
		"read is no write": {user: []Rule{allow(Read, exact)}, action: write, want: Deny},
		"write is no read": {user: []Rule{allow(Write, exact)}, action: write, want: Deny},
		"write":            {user: []Rule{allow(Read, exact), allow(Write, exact)}, action: write, want: Confirm},
		"Git's own":        {user: []Rule{allow(Read, ".git/config")}, action: Action{Kind: Read, Target: ".git/config"}, want: Deny},
		"source":           {action: Action{Kind: Read, Target: "keys/id_ed25519_test.go"}, want: Allow},
		"declarations":     {action: Action{Kind: Read, Target: ".env.d.ts"}, want: Allow},
		"library":          {action: Action{Kind: Read, Target: ".env/lib/site-packages/a/b.py"}, want: Allow},
		"key as text":      {action: Action{Kind: Read, Target: "keys/id_ed25519.txt"}, want: Deny},
	} {
		state := State{Place: Place{Root: "/p"}, Approved: true, User: Layer{Rules: c.user}, Narrowing: []Layer{{Rules: c.project}}}
		if got := state.Decide(c.action); got.Effect != c.want {
			t.Errorf("%s: %v, want %s", name, got, c.want)
		}
	}
}

func TestOnlyLoopbackIsThisMachine(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "LOCALHOST.": true, "127.0.0.1": true, "127.9.9.9": true, "::1": true, "[::1]": true, "::ffff:127.0.0.1": true,
		"localhost.example.com": false, "127.0.0.1.example.com": false, "192.168.1.2": false, "": false,
	} {
		if OnThisMachine(host) != want {
			t.Errorf("%q is this machine: %t", host, !want)
		}
	}
}

func TestOnlyADenialOfWritingCoversDeleting(t *testing.T) {
	for _, c := range []struct {
		rule   Rule
		action Action
		want   Effect
	}{
		{Rule{Kind: Write, Target: "db", Effect: Deny}, Action{Kind: Delete, Target: "db/a.sql"}, Deny},
		{Rule{Kind: Write, Target: "db", Effect: Deny}, Action{Kind: Delete, Target: "a.sql"}, Confirm},
		{Rule{Kind: Write, Target: "db", Effect: Deny}, Action{Kind: Read, Target: "db/a.sql"}, Allow},
		{Rule{Kind: Delete, Target: "db", Effect: Deny}, Action{Kind: Write, Target: "db/a.sql"}, Confirm},
	} {
		layer := Layer{Rules: []Rule{c.rule}}
		for _, state := range []State{{Approved: true, User: layer}, {Approved: true, Narrowing: []Layer{layer}}} {
			if got := state.Decide(c.action); got.Effect != c.want {
				t.Errorf("%s under %s: %+v", c.action, c.rule.Name(), got)
			}
		}
	}
	state := State{Approved: true, User: Layer{Exclusive: true, Rules: []Rule{{Kind: Write, Effect: Allow}}}}
	if got := state.Decide(Action{Kind: Delete, Target: "a"}); got.Effect != Deny {
		t.Errorf("leave to write gave leave to delete: %+v", got)
	}
}
