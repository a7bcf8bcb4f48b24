package fence

import (
	"cmp"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core/project"
	"localagent/core/store"
)

// under joins each name in a list to a folder. With no folder there are none.
func under(folder, list string) (paths []string) {
	for name := range strings.FieldsSeq(list) {
		if folder != "" {
			paths = append(paths, filepath.Join(folder, filepath.FromSlash(name)))
		}
	}
	return paths
}

func variableOr(name, folder, below string) string {
	return cmp.Or(os.Getenv(name), filepath.Join(folder, filepath.FromSlash(below)))
}

func credentialPaths(home string) []string {
	paths := slices.Concat(
		under(home, `.ssh .gnupg .aws .azure .kube .docker .password-store .netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials
			.vault-token .terraformrc .terraform.d/credentials.tfrc.json .s3cfg .boto .gem/credentials .m2/settings.xml
			.composer/auth.json .cache/huggingface/token .gradle/gradle.properties .mozilla Library/Keychains Library/Cookies`),
		under(variableOr("XDG_CONFIG_HOME", home, ".config"), "gcloud gh glab-cli hub op rclone git/credentials google-chrome chromium"),
		under(variableOr("XDG_DATA_HOME", home, ".local/share"), "keyrings kwalletd"),
		under(variableOr("CARGO_HOME", home, ".cargo"), "credentials credentials.toml"),
		under(os.Getenv("APPDATA"), "gcloud gnupg rclone Mozilla Microsoft/Credentials"),
		[]string{filepath.Join(os.Getenv("APPDATA"), "GitHub CLI")},
	)
	for name := range strings.FieldsSeq(`GNUPGHOME AWS_SHARED_CREDENTIALS_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG
		GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR PASSWORD_STORE_DIR NETRC`) {
		paths = append(paths, filepath.SplitList(os.Getenv(name))...)
	}
	// Some people switch a file off by naming /dev/null.
	return slices.DeleteFunc(paths, func(path string) bool { return project.Real(path) == os.DevNull })
}

// agentPaths are the sockets that give out keys, or run programs, to whoever asks.
func agentPaths(home string) []string {
	paths := slices.Concat(
		under(home, ".1password"), under(os.Getenv("XDG_RUNTIME_DIR"), "bus keyring gnupg gcr systemd"),
		[]string{os.Getenv("SSH_AUTH_SOCK"), strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://")},
	)
	for field := range strings.FieldsFuncSeq(os.Getenv("DBUS_SESSION_BUS_ADDRESS"), func(r rune) bool { return r == ';' || r == ',' || r == ':' }) {
		if escaped, ok := strings.CutPrefix(field, "path="); ok {
			path, _ := url.PathUnescape(escaped)
			paths = append(paths, path)
		}
	}
	return paths
}

func goPath() string {
	home, _ := os.UserHomeDir()
	first, _, _ := strings.Cut(cmp.Or(goSetting("GOPATH"), filepath.Join(home, "go")), string(filepath.ListSeparator))
	return first
}

// goSetting also knows what `go env -w` has stored.
func goSetting(name string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	config, _ := os.UserConfigDir()
	values := valuesIn(variableOr("GOENV", config, "go/env"), name)
	if len(values) == 0 {
		return ""
	}
	return strings.Trim(values[len(values)-1], `"`)
}

// valuesIn reads the lines of the form key = value from a small file.
func valuesIn(path, key string) (values []string) {
	raw, _ := store.ReadLimited(path, 1<<20)
	for line := range strings.Lines(string(raw)) {
		if name, value, ok := strings.Cut(line, "="); ok && strings.EqualFold(strings.TrimSpace(name), key) {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
