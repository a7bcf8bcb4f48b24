package mcp

import (
	"encoding/json"
	"net/url"
	"os"
	"strings"

	"localagent/core"
	"localagent/policy"
)

// maxPathLength is in bytes. A longer text is taken for no file's name.
const maxPathLength = 4096

// credentialsIn describes, as reads, the credential files of this machine that a
// call's arguments name, so that the policy refuses a server what it refuses read_file.
// A file has to exist, since "process.env" is more often a word than a path.
func credentialsIn(s *core.Session, arguments json.RawMessage) (reads []policy.Action) {
	var visit func(any)
	visit = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				visit(item)
			}
		case map[string]any:
			for _, item := range value {
				visit(item)
			}
		case string:
			if len(value) > maxPathLength || strings.ContainsAny(value, "\n\x00") {
				return
			}
			read := s.Project.Action(policy.Read, asPath(value))
			if (policy.Credential(read.Target) || policy.Credential(read.Via)) && existsLocally(s, read.Target) {
				reads = append(reads, read)
			}
		}
	}
	var values any
	_ = json.Unmarshal(arguments, &values) // a number that is too large leaves the rest
	visit(values)
	return reads
}

// asPath undoes the spellings that servers commonly take for a path.
func asPath(value string) string {
	value = strings.TrimSpace(value)
	if address, err := url.Parse(value); err == nil && address.Scheme == "file" {
		value = address.Path
		if len(value) > 2 && value[2] == ':' {
			value = value[1:] // a drive's letter
		}
	}
	if home, err := os.UserHomeDir(); err == nil && (strings.HasPrefix(value, "~/") || strings.HasPrefix(value, `~\`)) {
		return home + value[1:]
	}
	return value
}

func existsLocally(s *core.Session, target string) bool {
	if s.Project.Place().DeniesUnresolved(target) {
		// Even checking a path on another machine's share would connect to that machine.
		return false
	}
	if !policy.Outside(target) {
		target = s.Project.Root + "/" + target
	}
	_, err := os.Lstat(target)
	return err == nil
}
