// Package wiretest fuzzes the adapters' stream parsers. The product never imports it.
package wiretest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"localagent/core/model"
	"localagent/core/text"
	"localagent/providers/internal/wire"
)

type source struct{ *bytes.Reader }

func (source) Progress(int) {}

func (source) Ending() {}

// Fuzz starts from the given seeds and a server's recorded streams. Whatever
// read accepts must be what it streamed, and fit to store and to send back.
func Fuzz(f *testing.F, server string, read func(wire.Source, *wire.Reply) error, encode func(model.Request) any, seeds ...string) {
	paths, _ := filepath.Glob(filepath.Join("..", "..", "testdata", server+"-*.http"))
	if len(paths) == 0 {
		f.Fatal("no recordings of " + server)
	}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		_, body, _ := strings.Cut(string(file), "\n")
		seeds = append(seeds, body)
	}
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		var streamed strings.Builder
		reply := wire.NewReply(model.Request{}, func(delta model.Delta) { streamed.WriteString(delta.Text) })
		if read(source{bytes.NewReader(stream)}, reply) != nil {
			return
		}
		message := reply.Finish().Message
		_, storing := json.Marshal(message)
		_, sending := text.JSON(encode(model.Request{Messages: []model.Message{message}}))
		if message.Content != streamed.String() || storing != nil || sending != nil {
			t.Fatalf("streamed %q, kept %+v: %v, %v", streamed.String(), message, storing, sending)
		}
	})
}
