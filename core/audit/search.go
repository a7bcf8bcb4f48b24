package audit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"localagent/policy"
)

// The classes of record that a Filter can keep.
const (
	// Refused was denied, declined or left unanswered.
	Refused = "refused"
	// Asked was put to a person, or answered by --yes.
	Asked = "asked"
	// Changing announced a change of state.
	Changing = "changing"
	// Failed was allowed, and did not succeed.
	Failed = "failed"
)

// Filter picks records for a search. Its zero value picks them all.
type Filter struct {
	// Words must all occur, in any letter case, in a record's operation, run,
	// change, outcome, answer, project or actions.
	Words                  []string
	Origin, Project, Class string
	// Before keeps the records with a lower number.
	Before int64
}

// Page is the newest records that match, newest first.
type Page struct {
	Records []Record `json:"records"`
	// Before is where the next page starts. It is 0 at the start of the log.
	Before int64 `json:"before,omitempty"`
	// Newest is the number of the log's last record.
	Newest int64 `json:"newest"`
	// Unsealed counts the lines that may match, and are left out since they do not fit their hash.
	Unsealed int `json:"-"`
}

// Search reads backwards until it has limit records, one segment in memory at a time.
func (l *Log) Search(ctx context.Context, filter Filter, limit int) (Page, error) {
	view, err := l.snapshot(ctx)
	if err != nil {
		return Page{}, err
	}
	page, sieve, lines := Page{Records: []Record{}, Newest: view.head.Seq}, newSieve(filter), view.active
	for i := len(view.segments); i >= 0; i-- {
		var older int64
		if i > 0 {
			older = view.segments[i-1].last
		}
		if filter.Before > 0 && older+1 >= filter.Before {
			continue
		}
		if i < len(view.segments) {
			lines, err = l.readSegment(view.segments[i])
			if cmp.Or(ctx.Err(), err) != nil {
				return page, cmp.Or(ctx.Err(), err)
			}
		}
		for record := range sieve.backwards(lines, &page.Unsealed) {
			if len(page.Records) == limit {
				page.Before = page.Records[limit-1].Seq
				return page, nil
			}
			page.Records = append(page.Records, record)
		}
		l.progress(page.Newest-older, page.Newest)
	}
	return page, nil
}

// lineFilter rejects most lines by their raw bytes, which is much cheaper than parsing them.
type lineFilter struct {
	Filter
	// needles are in lower case, as JSON spells them.
	needles [][]byte
}

func newSieve(filter Filter) lineFilter {
	s := lineFilter{Filter: filter}
	s.Words = nil
	need := func(before, text, after string) {
		if quoted, _ := json.Marshal(strings.ToLower(text)); text != "" {
			s.needles = append(s.needles, []byte(before+string(quoted[1:len(quoted)-1])+after))
		}
	}
	for _, word := range filter.Words {
		s.Words = append(s.Words, strings.ToLower(word))
		need("", word, "")
	}
	need(`"origin":"`, filter.Origin, `"`)
	need(`"project":"`, filter.Project, `"`)
	switch filter.Class {
	case Refused:
		need(`"phase":"`, string(Refusal), `"`)
	case Changing:
		need(`"phase":"`, string(Intent), `"`)
	case Asked:
		need(`"`, "answer", `":"`)
	case Failed:
		need(`"phase":"`, string(Outcome), `"`)
	}
	return s
}

func (s lineFilter) backwards(lines []byte, unsealed *int) func(yield func(Record) bool) {
	return func(yield func(Record) bool) {
		var lower []byte
		for rest := lines; len(rest) > 0; {
			start := bytes.LastIndexByte(rest[:len(rest)-1], '\n') + 1
			line := rest[start:]
			rest = rest[:start]
			if s.Class == Failed && bytes.Contains(line, []byte(`"outcome":"ok"`)) {
				continue
			}
			// Leave out the hashes, where a short word such as "e" would match every line.
			told, _, _ := bytes.Cut(line, []byte(`,"prev":"`))
			if len(s.needles) > 0 {
				lower = appendLower(lower[:0], told)
			}
			if slices.ContainsFunc(s.needles, func(needle []byte) bool { return !bytes.Contains(lower, needle) }) {
				continue
			}
			record, ok := unseal(line)
			if !ok {
				*unsealed++
			} else if s.keeps(record) && !yield(record) {
				return
			}
		}
	}
}

func appendLower(into, line []byte) []byte {
	into = append(into, line...)
	for i, b := range into {
		if b >= 0x80 {
			return bytes.ToLower(line)
		} else if b-'A' < 26 {
			into[i] = b + 'a' - 'A'
		}
	}
	return into
}

func (s lineFilter) keeps(r Record) bool {
	if s.Before > 0 && r.Seq >= s.Before || s.Project != "" && r.Project != s.Project || s.Class == Failed && r.Outcome == "proposed" {
		return false
	}
	if len(s.Words) == 0 {
		return true
	}
	fields := []string{r.Operation, r.Run, r.Change, r.Outcome, r.Answer, r.Project}
	for _, action := range r.Actions {
		fields = append(fields, string(action.Kind), action.Target, string(action.Effect), action.Rule)
	}
	all := strings.ToLower(strings.Join(fields, "\n"))
	return !slices.ContainsFunc(s.Words, func(word string) bool { return !strings.Contains(all, word) })
}

// Deciding is the record's strictest action. On a tie a read loses, since most writes come with one.
func (r Record) Deciding() (deciding Action) {
	for _, action := range r.Actions {
		if deciding.Kind == "" || action.Effect.Stricter(deciding.Effect) || deciding.Kind == policy.Read && action.Effect == deciding.Effect {
			deciding = action
		}
	}
	return deciding
}

// Subject is the deciding action's target, and counts the others. A file that is read and written counts once.
func (r Record) Subject() string {
	subject := r.Deciding().Target
	others := map[string]bool{}
	for _, action := range r.Actions {
		if action.Target != subject && action.Target != "" {
			others[action.Target] = true
		}
	}
	if len(others) == 0 {
		return subject
	}
	return fmt.Sprintf("%s and %d more", subject, len(others))
}

func (l *Log) progress(done, total int64) {
	if l.Progress != nil {
		l.Progress(done, total)
	}
}
