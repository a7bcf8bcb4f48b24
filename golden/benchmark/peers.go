package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

const (
	modelName   = "scripted"
	modelWindow = 128_000
	task        = "Read the notes and say done."
)

// agent is a program that takes a task, and what it needs to use the scripted model.
type agent struct {
	name string
	argv []string
	// settings is the text of settingsFile, which lies in the home folder.
	settingsFile, settings string
	read                   func(path string) toolCall
}

func (b *bench) product(flags ...string) agent {
	return agent{
		name: "localagent",
		argv: append([]string{
			b.binary, "run", task, "--provider", "openai", "--base-url", b.model.URL + "/v1", "--model", modelName, "--max-steps", "1000",
		}, flags...),
		read: readsWith("read_file", "path"),
	}
}

func readsWith(tool, argument string) func(string) toolCall {
	return func(path string) toolCall { return toolCall{tool, object{argument: path}} }
}

// peers have updates and analytics turned off, which would only slow them here.
func peers(address string) []agent {
	chosen := object{"provider": "bench", "model": modelName}
	return []agent{{
		name: "Crush", argv: []string{"crush", "run", "--quiet", task}, read: readsWith("view", "file_path"),
		settingsFile: ".config/crush/crush.json",
		settings: encoded(object{
			"options": object{"disable_metrics": true, "disable_provider_auto_update": true},
			"models":  object{"large": chosen, "small": chosen},
			"providers": object{"bench": object{
				"type": "openai-compat", "base_url": address, "api_key": "none",
				"models": []object{{"id": modelName, "name": modelName, "context_window": modelWindow, "default_max_tokens": 4096}},
			}},
		}),
	}, {
		name: "Codex CLI", argv: []string{"codex", "exec", task},
		read: func(path string) toolCall {
			return toolCall{"exec_command", object{"cmd": "cat " + path, "login": false}}
		},
		settingsFile: ".codex/config.toml",
		settings: fmt.Sprintf("model = %q\nmodel_provider = \"bench\"\nanalytics.enabled = false\n"+
			"model_providers.bench = { name = \"bench\", wire_api = \"responses\", base_url = %q }\n", modelName, address),
	}, {
		name: "Pi", argv: []string{"pi", "--provider", "bench", "--model", modelName, "-p", task}, read: readsWith("read", "path"),
		settingsFile: ".pi/agent/models.json",
		settings: encoded(object{"providers": object{"bench": object{
			"api": "openai-completions", "baseUrl": address, "apiKey": "none", "models": []object{{"id": modelName}},
		}}}),
	}, {
		name: "OpenCode", argv: []string{"opencode", "run", task}, read: readsWith("read", "filePath"),
		settingsFile: ".config/opencode/opencode.json",
		settings: encoded(object{"autoupdate": false, "model": "bench/" + modelName, "provider": object{"bench": object{
			"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": address}, "models": object{modelName: object{"name": modelName}},
		}}}),
	}}
}

// entrant is an agent in its own place.
type entrant struct {
	agent
	place
}

// field is the product, and then each peer that is installed and works.
func (b *bench) field() ([]entrant, error) {
	ours, err := b.approvedPlace()
	if err != nil {
		return nil, err
	}
	field := []entrant{{b.product(), ours}}
	for _, peer := range peers(b.model.URL + "/v1") {
		if !onPath(peer.argv[0]) {
			continue
		}
		if !b.isolated {
			progress("%s is left out: it calls home, and there is no network namespace to keep it in", peer.name)
			continue
		}
		p, err := b.newPlace()
		if err != nil {
			return nil, err
		}
		if err := write(filepath.Join(p.home, peer.settingsFile), peer.settings); err != nil {
			return nil, err
		}
		e := entrant{peer, p}
		if _, err := b.reading(e, 1)(); err != nil {
			progress("%s is left out: %v", peer.name, err)
			continue
		}
		e.name += p.version(peer.argv[0])
		field = append(field, e)
	}
	return field, nil
}

// version is a space and the first number that a program gives for itself, or "".
func (p place) version(program string) string {
	said, _ := p.run(program, "--version")
	for word := range strings.FieldsSeq(said.output) {
		word = strings.TrimPrefix(word, "v")
		if word != "" && word[0] >= '0' && word[0] <= '9' {
			return " " + word
		}
	}
	return ""
}
