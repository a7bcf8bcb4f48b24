package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"
)

// table is printed as Markdown. Its first row is the heading.
type table struct {
	title string
	rows  [][]string
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (t table) print(out io.Writer) {
	if len(t.rows) < 2 {
		return
	}
	fmt.Fprintf(out, "\n### %s\n\n", t.title)
	for i, row := range t.rows {
		fmt.Fprintf(out, "| %s |\n", strings.ReplaceAll(strings.Join(escaped(row), " | "), "\n", " "))
		if i == 0 {
			fmt.Fprintf(out, "|%s\n", strings.Repeat(" --- |", len(row)))
		}
	}
}

func escaped(row []string) (cells []string) {
	for _, cell := range row {
		cells = append(cells, strings.ReplaceAll(cell, "|", `\|`))
	}
	return cells
}

// figure is a measurement and whose it is. The zero figure was not measured.
type figure struct {
	value float64
	owner string
}

// judge adds a goal that is met when ours is at most a share of the other's.
func (b *bench) judge(work, unit string, ours float64, other figure, share float64) {
	goal := fmt.Sprintf("at most %.2f", share)
	if other.value == 0 {
		b.goals.add(work, amount(ours, unit), "nothing to compare with", "", goal, "")
		return
	}
	ratio := ours / other.value
	b.goals.add(work, amount(ours, unit), other.owner+", "+amount(other.value, unit),
		fmt.Sprintf("%.3f", ratio), goal, yesOrNo(ratio <= share))
}

func yesOrNo(met bool) string {
	if met {
		return "yes"
	}
	return "no"
}

func amount(value float64, unit string) string {
	switch {
	case value == 0 && unit == "MB":
		return "not measured"
	case value < 100 && unit != "B":
		return fmt.Sprintf("%.1f %s", value, unit)
	}
	return fmt.Sprintf("%.0f %s", value, unit)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func machine() string {
	processor := "an unnamed processor"
	details, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(details)) {
		if key, name, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			processor = strings.TrimSpace(name)
		}
	}
	return fmt.Sprintf("Medians on %s/%s, %d cores of %s, %s.", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), processor, runtime.Version())
}
