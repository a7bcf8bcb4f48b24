package files

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/project"
	"localagent/core/rank"
	"localagent/core/relevance"
	"localagent/core/text"
	"localagent/policy"
)

const (
	maxRanked     = 20_000
	maxRankedSize = 256 << 10
	maxLeads      = 8
	// minRankedSize keeps a file of a few lines from winning by its shortness alone.
	minRankedSize = 1 << 10
	// A word that a file defines, or has in its name, counts this many times as much.
	definedWeight = 2
	namedWeight   = 1.5
)

// mentions is what one file has of each clue.
type mentions struct {
	path string
	size int
	// clues is nil if the file has none of them.
	clues []mention
}

type mention struct {
	weight float64
	count  int
	// line is where the word is defined or first found, and last where it is last found.
	line, last int
}

// related ranks files by BM25: rare words count most, and long files less.
func related(_ context.Context, s *core.Session, clues relevance.Clues) (*core.Plan, error) {
	return core.Simple(policy.Read, ".", func(ctx context.Context, p core.Permit) (core.Result, error) {
		newExaminer := func() func(string, project.Opener) mentions {
			reader := searcher{session: s, permit: p}
			return func(target string, open project.Opener) mentions {
				content, _, err := reader.read(open)
				if err != nil || len(content) > maxRankedSize || text.IsBinary(content) {
					return mentions{}
				}
				plain := text.Plain(content)
				if found := mentionsIn(target, plain, clues); found.clues == nil {
					return found
				}
				// The ranking must not tell what a masked secret holds.
				return mentionsIn(target, maskedText(s, target, plain), clues)
			}
		}
		var files []mentions
		scanned := 0
		_, err := project.Scan(ctx, s.Project, p, ".", newExaminer, func(file mentions) bool {
			if file.path != "" {
				files = append(files, file)
			}
			scanned++
			return scanned < maxRanked
		})
		return bestLeads(files), err
	}), nil
}

func mentionsIn(target, content string, clues relevance.Clues) mentions {
	found := mentions{path: target, size: max(len(content), minRankedSize)}
	lower, name := []byte(strings.ToLower(content)), strings.ToLower(target)
	base := strings.TrimSuffix(path.Base(name), path.Ext(name))
	lineOf := func(at int) int { return 1 + bytes.Count(lower[:max(at, 0)], []byte("\n")) }
	for i, word := range clues.Words {
		if word == "" {
			continue
		}
		weight, at := 0.0, definitionOf(lower, word)
		if at >= 0 {
			weight = definedWeight
		} else if !clues.Defining {
			at = bytes.Index(lower, []byte(word))
			if at >= 0 {
				weight = 1
			}
		}
		if isFormOf(base, word) || !clues.Defining && strings.Contains(name, word) {
			weight += namedWeight
		}
		if weight == 0 || len(content) == 0 {
			continue
		}
		if found.clues == nil {
			found.clues = make([]mention, len(clues.Words))
		}
		found.clues[i] = mention{weight, max(1, bytes.Count(lower, []byte(word))), lineOf(at), lineOf(bytes.LastIndex(lower, []byte(word)))}
	}
	return found
}

// definitionOf finds a word as the name of a function or a type, or gives -1.
func definitionOf(content []byte, word string) int {
	for from := 0; ; {
		at := bytes.Index(content[from:], []byte(word))
		if at < 0 {
			return -1
		}
		at += from
		from = at + len(word)
		for from < len(content) && content[from] >= 'a' && content[from] <= 'z' {
			from++
		}
		if from < len(content) && !strings.ContainsRune(" (:<[{=\r\n", rune(content[from])) {
			continue
		}
		const longestLead = 80
		before := content[max(at-longestLead, 0):at]
		before = before[bytes.LastIndexByte(before, '\n')+1:]
		if bytes.HasPrefix(before, []byte("func (")) && bytes.HasSuffix(before, []byte(") ")) && isFormOf(string(content[at:from]), word) {
			return at
		}
		for _, keyword := range []string{"def ", "func ", "function ", "fn ", "class ", "struct ", "interface ", "exports."} {
			if lead, ok := bytes.CutSuffix(before, []byte(keyword)); ok &&
				!bytes.ContainsAny(lead, `/#*"`) && isFormOf(string(content[at:from]), word) {
				return at
			}
		}
	}
}

// isFormOf reports whether a name is the clue, or a word that the clue was cut from.
func isFormOf(name, clue string) bool { return name == clue || rank.Prefix(name) == clue }

func bestLeads(files []mentions) relevance.Leads {
	var all rank.Collection
	having := map[int]int{}
	for _, file := range files {
		all.Add(file.size)
		for word, m := range file.clues {
			if m.weight > 0 {
				having[word]++
			}
		}
	}
	leads := relevance.Leads{}
	for _, file := range files {
		lead, best := relevance.Lead{Path: file.path}, 0.0
		for word, m := range file.clues {
			if m.weight == 0 {
				continue
			}
			worth := m.weight * all.Score(all.Rarity(having[word]), float64(m.count), file.size)
			lead.Found++
			lead.Score += worth
			if worth > best {
				best, lead.Line, lead.Last = worth, m.line, m.last
			}
		}
		if lead.Found > 0 {
			leads = append(leads, lead)
		}
	}
	slices.SortStableFunc(leads, func(a, b relevance.Lead) int { return cmp.Compare(b.Score, a.Score) })
	return leads[:min(len(leads), maxLeads)]
}
