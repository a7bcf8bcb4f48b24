// Package audit is the hash-chained record of everything that was asked for. It
// holds who asked, the actions, the deciding rules, the answer and the outcome,
// and never file contents, prompts or secrets.
package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"localagent/policy"
)

// Phase says which moment of an operation a record is about.
type Phase string

// The phases. Whatever changes state has an intent and then an outcome.
const (
	Intent  Phase = "intent"
	Outcome Phase = "outcome"
	Refusal Phase = "refusal"
)

// Record is one line of the log.
type Record struct {
	Version int       `json:"version"`
	Seq     int64     `json:"seq"`
	Time    time.Time `json:"time"`
	Origin  string    `json:"origin"`
	Run     string    `json:"run,omitempty"`
	// Agent is set when a sub-agent of the run asked.
	Agent     string   `json:"agent,omitempty"`
	Project   string   `json:"project,omitempty"`
	Operation string   `json:"operation"`
	Phase     Phase    `json:"phase"`
	Actions   []Action `json:"actions,omitempty"`
	Answer    string   `json:"answer,omitempty"`
	// Change is the id of the change that the operation was about.
	Change string `json:"change,omitempty"`
	// Intent is the number of the record that announced this outcome.
	Intent int64 `json:"intent,omitempty"`
	// Outcome is "ok" or an error code.
	Outcome string `json:"outcome,omitempty"`
	// Torn is the hash of the unfinished line that a crash left before this one.
	Torn string `json:"torn,omitempty"`
	// HeadLost is set when the newest hash was gone from outside the log.
	HeadLost bool   `json:"head_lost,omitempty"`
	Prev     string `json:"prev"`
	Hash     string `json:"hash,omitempty"`
}

// Action is an action with the decision on it.
type Action struct {
	Kind   policy.Kind   `json:"kind"`
	Target string        `json:"target,omitempty"`
	Effect policy.Effect `json:"effect"`
	Rule   string        `json:"rule"`
}

const (
	hashField  = `,"hash":"`
	hashSuffix = len(hashField) + 2*sha256.Size + len(`"}`)
)

// seal sets the record's hash, which covers every byte of its line before the
// hash field, and returns that line.
func (r *Record) seal() ([]byte, error) {
	r.Hash = ""
	line, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	line = line[:len(line)-1]
	r.Hash = digest(line)
	return append(line, hashField+r.Hash+"\"}\n"...), nil
}

// unseal parses a line and checks its hash.
func unseal(line []byte) (record Record, ok bool) {
	if _, ok := sealOf(line); !ok {
		return record, false
	}
	return record, json.Unmarshal(line, &record) == nil
}

// sealOf returns a line's hash if it matches the line's content.
func sealOf(line []byte) (hash string, ok bool) {
	line = bytes.TrimSuffix(line, []byte("\n"))
	if len(line) <= hashSuffix {
		return "", false
	}
	body := line[:len(line)-hashSuffix]
	hash = digest(body)
	return hash, string(line[len(body):]) == hashField+hash+`"}`
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
