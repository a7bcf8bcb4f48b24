package gocache

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
)

func ask(t *testing.T, own, shared string, messages ...any) (last response) {
	var in, out bytes.Buffer
	for _, message := range messages {
		_ = json.NewEncoder(&in).Encode(message)
	}
	if err := Serve(&in, &out, own, shared); err != nil {
		t.Fatal(err)
	}
	for answers := json.NewDecoder(&out); answers.More(); {
		last = response{}
		_ = answers.Decode(&last)
	}
	return last
}

func TestOnlyWholeEntriesAreFoundInEitherCache(t *testing.T) {
	own, shared := t.TempDir(), t.TempDir()
	action, output := bytes.Repeat([]byte{1}, 32), bytes.Repeat([]byte{2}, 32)
	get := request{ID: 2, Command: "get", ActionID: action}
	stored := ask(t, shared, own, request{ID: 1, Command: "put", ActionID: action, OutputID: output, BodySize: 4}, []byte("body"))
	found := ask(t, own, shared, get)
	if body, _ := os.ReadFile(found.DiskPath); string(body) != "body" || found.ID != 2 || !bytes.Equal(found.OutputID, output) {
		t.Errorf("got %+v", found)
	}
	_ = os.Truncate(stored.DiskPath, 2)
	if found := ask(t, own, shared, get); !found.Miss {
		t.Errorf("got %+v", found)
	}
}

func FuzzServe(f *testing.F) {
	f.Add(`{"ID":1,"Command":"put","ActionID":"AA==","BodySize":1} "AA=="`, "v1 00 zz 1 1")
	f.Add(`{"Command":"get"}{"Command":"close"}`, "")
	f.Fuzz(func(t *testing.T, requests, entry string) {
		shared, action := t.TempDir(), make([]byte, 32)
		_ = replace(fileName(shared, action, "a"), []byte(entry))
		_ = Serve(strings.NewReader(requests), io.Discard, t.TempDir(), shared)
		if found := get(shared, action); !found.Miss {
			t.Errorf("an entry without data was found: %+v", found)
		}
	})
}
