package memory

import (
	"fmt"
	"strings"
	"testing"

	"localagent/core"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/testbed"
)

// crowded has so many notes, and a conversation of twenty reads for every ten.
func crowded(b *testing.B, notes int) func(operation string, given args) core.Result {
	s, _ := testbed.Session(b, Operations(nil), nil)
	var file strings.Builder
	for i := range notes {
		fmt.Fprintf(&file, "[[note]]\nid = \"n%010x\"\ntext = \"Module m%[1]d keeps its table t%d in store s%d.\"\nsource = \"import\"\ncreated = 2025-01-01T10:00:00Z\n\n", i, i*7, i%97)
	}
	testbed.WriteFiles(b, s.Data.Path(""), map[string]string{projectNotes(s).stem + ".toml": file.String()})
	for range notes / 10 {
		c := history.New(s.Now())
		for i := range 20 {
			c.Add(model.Message{Role: model.Assistant, Calls: []model.Call{{Name: "read_file", Arguments: fmt.Sprintf(`{"path":"note%d.txt"}`, i)}}},
				model.Message{Role: model.Tool, Content: strings.Repeat("12\tA line of the file that was read.\n", 50)})
		}
		if err := c.Save(s); err != nil {
			b.Fatal(err)
		}
	}
	return func(operation string, given args) core.Result {
		result, err := s.Do(b.Context(), "memory."+operation, given)
		if err != nil {
			b.Fatal(err)
		}
		return result
	}
}

func BenchmarkGrowth(b *testing.B) {
	for _, notes := range []int{1000, 10_000} {
		do, round := crowded(b, notes), 0
		add := func() string {
			round++
			return do("add", args{"text": fmt.Sprint("The fact of the round ", round)}).(added).ID
		}
		add()
		b.Run(fmt.Sprint("add/", notes), func(b *testing.B) {
			for b.Loop() {
				add()
			}
		})
		b.Run(fmt.Sprint("forget/", notes), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				id := add()
				b.StartTimer()
				do("forget", args{"id": id})
			}
		})
	}
}
