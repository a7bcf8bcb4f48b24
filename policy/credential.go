package policy

import (
	"path"
	"slices"
	"strings"
)

// Credential reports whether a path, in any spelling, names a file that holds
// keys or tokens. Such a file is not read, searched, diffed, committed or sent,
// unless the user's own rule exempts it.
func Credential(name string) bool {
	names := windowsNames(name)
	if sourceFile(names[len(names)-1]) && slices.Contains(names, "site-packages") {
		return false // a virtual environment is often called .env
	}
	for i, part := range names {
		switch part {
		case ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store", ".env", ".envs", ".env.d":
			return true
		}
		if i > 0 && credentialPair(names[i-1], part) {
			return true
		}
	}
	return credentialName(withoutBackupMarks(names[len(names)-1]))
}

// withoutBackupMarks gives the name of the file that a copy was made of.
func withoutBackupMarks(name string) string {
	for name = strings.Trim(name, "#~"); ; {
		switch extension := path.Ext(name); extension {
		case ".bak", ".backup", ".old", ".orig", ".save":
			name = strings.TrimSuffix(name, extension)
		default:
			return name
		}
	}
}

func credentialPair(folder, name string) bool {
	switch folder + "/" + name {
	case ".docker/config.json", ".config/gcloud", "gh/hosts.yml", ".cargo/credentials", ".gem/credentials",
		".m2/settings.xml", "huggingface/token", ".composer/auth.json",
		".git/config": // remote addresses and extra headers often carry tokens
		return true
	}
	return false
}

func credentialName(name string) bool {
	switch name {
	case ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", "pgpass.conf", ".my.cnf", ".git-credentials",
		".htpasswd", ".dockercfg", ".s3cfg", ".boto", ".vault-token", ".terraformrc", "terraform.rc",
		"credentials.json", "credentials.toml", "credentials.tfrc.json", "application_default_credentials.json",
		"kubeconfig", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", ".dev.vars":
		return true
	}
	if strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") {
		// .env.js and .env.php hold values, as any other .env does.
		return !Example(name) && !strings.HasSuffix(name, ".d.ts")
	}
	switch extension := path.Ext(name); extension {
	case ".pem", ".key", ".p12", ".pfx", ".p8", ".ppk", ".jks", ".keystore", ".kdbx", ".tfstate", ".publishsettings":
		return true
	case ".json":
		return hasAnyPrefix(name, "service-account", "service_account", "serviceaccount", "client_secret") && !Example(name)
	default:
		return hasAnyPrefix(name, "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519") && extension != ".pub" && !sourceFile(name)
	}
}

func sourceFile(name string) bool {
	switch path.Ext(name) {
	case ".go", ".rs", ".py", ".pyi", ".rb", ".php", ".pl", ".lua", ".java", ".kt", ".scala", ".groovy", ".cs", ".fs", ".vb",
		".c", ".h", ".cc", ".cpp", ".hpp", ".m", ".swift", ".dart", ".zig", ".ex", ".exs", ".erl", ".hs", ".ml", ".clj",
		".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".sh", ".ps1", ".psm1", ".bat", ".md", ".rst", ".html":
		return true
	}
	return false
}

// Exemptible reports whether a rule of the user's could open this credential file.
func Exemptible(a Action) bool {
	return a.Kind.OnPath() && !Protected(a.Target) && (a.Via == "" || !Credential(a.Via))
}

// ExemptingPattern is the target of the rule that opens a credential file.
func ExemptingPattern(target string) string { return literal(target) }

// exempts reports whether the user's own policy allows the action by a rule for
// that kind and exactly that path. No pattern, project or profile can do so.
func (s *State) exempts(a Action) bool {
	names := func(kind Kind) bool {
		return slices.ContainsFunc(s.User.Rules, func(rule Rule) bool {
			return rule.Effect == Allow && rule.Kind == kind && s.namesExactly(rule.Target, a.Target)
		})
	}
	return Exemptible(a) && names(Read) && names(a.Kind)
}

func (p Place) namesExactly(pattern, target string) bool {
	pattern, root := path.Clean(slashed(pattern)), p.Root
	if p.Windows {
		pattern, target, root = fold(pattern), fold(target), fold(root)
	}
	return strings.TrimPrefix(pattern, "/") == literal(target) || pattern == literal(root+"/"+target)
}

// Example reports whether a file's name says that it holds no real values.
func Example(name string) bool {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' }) {
		switch word {
		case "example", "sample", "template", "dist":
			return true
		}
	}
	return false
}

func hasAnyPrefix(name string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}
