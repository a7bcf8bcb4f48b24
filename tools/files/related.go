package files

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"path"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/project"
	"localagent/core/text"
	"localagent/policy"
)

const (
	maxRanked     = 20_000
	maxRankedSize = 256 << 10
	maxLeads      = 8
	// A word that a file defines, or has in its name, counts this many mentions.
	definedWeight = 2
	namedWeight   = 1.5
)

// mentions is what one file has of each clue.
type mentions struct {
	path    string
	size    int
	weights []float64
	// lines and lasts are where each is defined or first found, and last found.
	lines, lasts []int
}

// related ranks files as BM25 does: rare words count most, and long files less.
func related(_ context.Context, s *core.Session, clues core.Clues) (*core.Plan, error) {
	return core.Simple(policy.Read, ".", func(ctx context.Context, p core.Permit) (core.Result, error) {
		newExaminer := func() func(string, project.Opener) mentions {
			reader := searcher{session: s, permit: p}
			return func(target string, open project.Opener) mentions {
				content, _, err := reader.read(open)
				if err != nil || len(content) > maxRankedSize || text.IsBinary(content) {
					return mentions{}
				}
				plain := text.Plain(content)
				if found := mentionsIn(target, plain, clues); found.weights == nil {
					return found
				}
				// The ranking must not tell what a masked secret holds.
				return mentionsIn(target, maskedText(s, target, plain), clues)
			}
		}
		var files []mentions
		total := 0
		_, err := project.Scan(ctx, s.Project, p, ".", newExaminer, func(file mentions) bool {
			if total++; file.weights != nil {
				files = append(files, file)
			}
			return total < maxRanked
		})
		return rank(files, total), err
	}), nil
}

func mentionsIn(target, content string, clues core.Clues) mentions {
	found := mentions{path: target, size: len(content)}
	lower, name := []byte(strings.ToLower(content)), strings.ToLower(target)
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	lineOf := func(at int) int { return 1 + bytes.Count(lower[:max(at, 0)], []byte("\n")) }
	for i, word := range clues.Words {
		if word == "" {
			continue
		}
		weight, at := 0.0, definitionOf(lower, word)
		if at >= 0 {
			weight = definedWeight
		} else if !clues.Defining {
			if at = bytes.Index(lower, []byte(word)); at >= 0 {
				weight = 1
			}
		}
		if stem == word || !clues.Defining && strings.Contains(name, word) {
			weight += namedWeight
		}
		if weight == 0 || len(content) == 0 {
			continue
		}
		if found.weights == nil {
			found.weights, found.lines, found.lasts = make([]float64, len(clues.Words)), make([]int, len(clues.Words)), make([]int, len(clues.Words))
		}
		found.weights[i], found.lines[i] = weight, lineOf(at)
		found.lasts[i] = lineOf(bytes.LastIndex(lower, []byte(word)))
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
		if from < len(content) && !strings.ContainsRune(" (:<[{=\r\n", rune(content[from])) {
			continue
		}
		const longestLead = 80
		before := content[max(at-longestLead, 0):at]
		before = before[bytes.LastIndexByte(before, '\n')+1:]
		if bytes.HasPrefix(before, []byte("func (")) && bytes.HasSuffix(before, []byte(") ")) {
			return at
		}
		for _, keyword := range []string{"def ", "func ", "function ", "fn ", "class ", "struct ", "interface ", "exports."} {
			if lead, ok := bytes.CutSuffix(before, []byte(keyword)); ok && !bytes.ContainsAny(lead, `/#*"`) {
				return at
			}
		}
	}
}

func rank(files []mentions, total int) core.Leads {
	having := map[int]float64{}
	for _, file := range files {
		for word, weight := range file.weights {
			having[word] += min(weight, 1)
		}
	}
	leads := core.Leads{}
	for _, file := range files {
		lead, best := core.Lead{Path: file.path}, 0.0
		for word, weight := range file.weights {
			worth := weight * math.Log(1+(float64(total)-having[word]+0.5)/(having[word]+0.5))
			if weight > 0 {
				lead.Found++
			}
			if lead.Score += worth; worth > best {
				best, lead.Line, lead.Last = worth, file.lines[word], file.lasts[word]
			}
		}
		const usualSize = 8 << 10
		lead.Score /= 1 + math.Log1p(float64(file.size)/usualSize)
		leads = append(leads, lead)
	}
	slices.SortStableFunc(leads, func(a, b core.Lead) int { return cmp.Compare(b.Score, a.Score) })
	return leads[:min(len(leads), maxLeads)]
}
