//go:build !windows

package terminal

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hinshun/vt10x"
)

func TestProseIsWrappedBetweenWordsInAnyPieces(t *testing.T) {
	row := strings.Repeat("word ", 14) + "bold"
	for _, size := range []int{1, 7, 1000} {
		file, err := os.Create(filepath.Join(t.TempDir(), "screen"))
		if err != nil {
			t.Fatal(err)
		}
		w, m := &Writer{File: file, colour: true}, markdown{}
		w.screen = &screen{out: w}
		for piece := range slices.Chunk([]byte(strings.Replace(row, "bold", "**bold**", 1)+" overhanging `a b`"), size) {
			m.write(w, string(piece))
		}
		m.flush(w)
		_ = file.Close()
		written, _ := os.ReadFile(file.Name())
		if got := regexp.MustCompile("\x1b.[0-9]+m").ReplaceAllString(string(written), ""); got != row+"\noverhanging a b\n" {
			t.Errorf("in pieces of %d: %q", size, got)
		}
	}
}

func TestAFooterLeavesNoTraceInTheOutput(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"word ", "é", "\n", "a\tb", strings.Repeat("x", 79), strings.Repeat("y", 80), "\n\n"}
	show := func(output []string, withFooter bool) string {
		file, err := os.Create(filepath.Join(t.TempDir(), "screen"))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		w := &Writer{File: file, colour: true}
		w.screen = &screen{out: w}
		for _, piece := range output {
			if withFooter {
				w.screen.setFooter(footer{rows: []row{{Dim, strings.Repeat("row ", random.IntN(50))}}, input: "\ryou> typed"})
			}
			w.Print(Bold, piece)
			// Terminals differ in what a tab does at the right margin.
			if w.screen.column > 70 || w.screen.wrapped {
				w.Print(Plain, []string{"\n", "0123456789"}[len(piece)%2])
			}
		}
		w.screen.setFooter(footer{})
		written, _ := os.ReadFile(file.Name())
		display := vt10x.New(vt10x.WithSize(80, 60))
		_, _ = display.Write([]byte(strings.ReplaceAll(string(written), "\n", "\r\n")))
		return display.String()
	}
	for range 30 {
		var output []string
		for range 15 {
			output = append(output, pieces[random.IntN(len(pieces))])
		}
		if with, without := show(output, true), show(output, false); with != without {
			t.Fatalf("%q shows as\n%s\nand without a footer as\n%s", output, with, without)
		}
	}
}
