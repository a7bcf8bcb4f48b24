package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"localagent/core/audit"
	"localagent/core/store"
	"localagent/policy"
)

// load is how much a place holds.
type load struct{ files, notes, conversations, changes, records int }

func (l load) times(factor, divisor int) load {
	scaled := func(count int) int { return (count*factor + divisor - 1) / divisor }
	return load{scaled(l.files), scaled(l.notes), scaled(l.conversations), scaled(l.changes), scaled(l.records)}
}

func (b *bench) loadedPlace(l load) (place, error) {
	p, err := b.approvedPlace()
	if err != nil {
		return p, err
	}
	err = errors.Join(b.addChanges(p, l.changes), b.addNotes(p, l.notes),
		b.addConversations(p, l.conversations), addFiles(p, l.files), addRecords(p, l.records))
	settleDisk(p.project)
	return p, err
}

// addFiles puts a hundred files in a folder, and thirty folders in the one above.
func addFiles(p place, count int) error {
	for i := range count {
		name := filepath.Join(p.project, fmt.Sprint("part", i/3000), fmt.Sprint("package", i/100), fmt.Sprintf("file%d.go", i))
		if err := write(name, fmt.Sprintf("package sample\n\nconst Value%d = %d\n", i, i)); err != nil {
			return err
		}
	}
	return nil
}

// addChanges has the product make them, in runs of fifty edits.
func (b *bench) addChanges(p place, count int) error {
	for done := 0; done < count; {
		var calls []toolCall
		for ; done < count && len(calls) < 50; done++ {
			calls = append(calls, toolCall{
				"write_file", object{"path": fmt.Sprintf("written/%d.txt", done), "content": fmt.Sprintln("change", done)},
			})
		}
		b.model.cue(calls)
		if _, err := p.run(b.product("--allow", "write").argv...); err != nil {
			return err
		}
	}
	if made, _ := filepath.Glob(filepath.Join(p.project, "written", "*")); len(made) != count {
		return fmt.Errorf("%d changes of %d were made", len(made), count)
	}
	return nil
}

func (b *bench) addNotes(p place, count int) error {
	if count == 0 {
		return nil
	}
	var notes strings.Builder
	for i := range count {
		fmt.Fprintf(&notes, "[[note]]\ntext = \"Module m%d keeps its table t%d in store s%d, and team g%d reviews it.\"\n", i, i*7, i%97, i%13)
	}
	file := filepath.Join(p.home, "notes.toml")
	if err := write(file, notes.String()); err != nil {
		return err
	}
	_, err := p.run(b.binary, "memory", "import", file, "--yes")
	return err
}

// addConversations copies a real one of twenty steps.
func (b *bench) addConversations(p place, count int) error {
	if count == 0 {
		return nil
	}
	if _, err := b.reading(entrant{b.product(), p}, readingSteps)(); err != nil {
		return err
	}
	stored, _ := filepath.Glob(filepath.Join(p.data(), "projects", "*", "history", "*.json"))
	for _, file := range stored {
		raw, err := os.ReadFile(file)
		if err != nil || !bytes.Contains(raw, []byte(noteLine(0))) {
			continue
		}
		for i := len(stored); i < count && err == nil; i++ {
			id := fmt.Sprintf("c%08x", i)
			err = write(filepath.Join(filepath.Dir(file), id+".json"),
				strings.ReplaceAll(string(raw), strings.TrimSuffix(filepath.Base(file), ".json"), id))
		}
		return err
	}
	return errors.New("the conversation was not stored")
}

// addRecords chains records in bulk, and leaves it to the log to close each segment.
func addRecords(p place, count int) error {
	const batch = 10_000
	data, err := store.At(p.data())
	if err != nil {
		return err
	}
	log, ctx := audit.Open(data), context.Background()
	record := audit.Record{
		Time: time.Now().UTC(), Origin: "model", Run: "r00000000", Project: p.project,
		Operation: "read_file", Phase: audit.Outcome, Outcome: "ok",
		Actions: []audit.Action{{Kind: policy.Read, Target: "note0.txt", Effect: policy.Allow, Rule: "builtin:read"}},
	}
	for ; count > 0; count -= batch {
		newest, err := log.Records(ctx, audit.Query{Newest: 1})
		if err != nil {
			return err
		}
		file, err := data.OpenFile("audit/audit.jsonl", os.O_WRONLY|os.O_CREATE|os.O_APPEND)
		if err != nil {
			return err
		}
		_, err = file.Write(chained(record, newest[0], min(count, batch)-1))
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
		if _, err := log.Append(ctx, record); err != nil {
			return err
		}
	}
	return nil
}

func chained(record, after audit.Record, count int) (lines []byte) {
	record.Version, record.Seq, record.Prev = store.Version, after.Seq, after.Hash
	for range count {
		record.Seq++
		line, _ := json.Marshal(record) // It has just been stored the same way.
		line = line[:len(line)-1]
		sum := sha256.Sum256(line)
		record.Prev = hex.EncodeToString(sum[:])
		lines = fmt.Appendf(lines, "%s,\"hash\":%q}\n", line, record.Prev)
	}
	return lines
}
