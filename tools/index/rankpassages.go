package index

import (
	"cmp"
	"math"
	"slices"

	"localagent/core/outline"
	"localagent/core/rank"
)

// What speaks for or against a passage, besides its file. Its owner is the definition that it lies in.
const (
	// These five are BM25: of its text, of its code alone, of its whole owner, of the passages
	// beside it, and of the best passage in its file.
	passageWords = iota
	codeWords
	ownerWords
	neighbourWords
	bestInFile
	// localWords weighs each word by how rare it is within the file.
	localWords
	// usesNames counts the words that the query spells as code.
	usesNames
	// These compare the query with the owner's name: the whole, its parts, and its parent's.
	isNamed
	nameCovered
	parentNamed
	// isTraced is set if the query gives one of its lines, and usedByBest if a best passage uses its owner.
	isTraced
	usedByBest
	// Mistakes lie where code branches, and in long functions; seldom in comments and declarations.
	branches
	ownerLength
	commentShare
	inType
	inTestModule
	passageSignals
)

// passageWeights were fitted with fileWeights, but for isTraced and inTestModule.
var passageWeights = [passageSignals]float64{
	passageWords: 0.8, codeWords: 0.7, ownerWords: 1.1, neighbourWords: 1, bestInFile: 1.5, localWords: 2.8, usesNames: 0.5,
	isNamed: 0.8, nameCovered: 1.1, parentNamed: 1.3, isTraced: 8, usedByBest: 1.5,
	branches: 0.9, ownerLength: 0.3, commentShare: -1.2, inType: -1.1, inTestModule: -1.5,
}

// rankedPassage is a passage with what a query says of it.
type rankedPassage struct {
	span
	file *rankedFile
	// counts are how often it has each clue, among length terms. inCode leaves out comments and strings.
	counts, inCode []uint16
	length         int
	// name is its owner's, and uses are the names in its code, in order.
	name term
	uses []term

	evidence [passageSignals]float64
	score    float64
	// matches is set if the query points at it at all.
	matches bool
}

func (p *rankedPassage) text() string { return p.file.content.lines(p.start, p.end) }

func sortBestFirst(passages []*rankedPassage) {
	slices.SortStableFunc(passages, func(a, b *rankedPassage) int { return cmp.Compare(b.score, a.score) })
}

// examine reads a file, and notes what each of its passages has of the query.
func (r *reader) examine(f *rankedFile, q *query, v *vocabulary) {
	for _, s := range r.read(f).spans() {
		p := &rankedPassage{span: s, file: f, counts: make([]uint16, len(q.clues)), inCode: make([]uint16, len(q.clues))}
		p.examineText(q, v)
		if s.owner != nil {
			p.examineOwner(q, v)
		}
		if slices.ContainsFunc(f.lines, func(line int) bool { return s.start <= line && line <= s.end }) {
			p.evidence[isTraced] = 1
		}
		f.passages = append(f.passages, p)
	}
}

func (p *rankedPassage) examineText(q *query, v *vocabulary) {
	c := p.file.content
	text, offset := p.text(), c.starts[p.start-1]
	words, comments, conditions := 0, 0, 0
	for start, end := nextWord(text, 0); start < end; start, end = nextWord(text, end) {
		terms := v.of(text[start:end])
		inCode := !c.InComment(offset+start) && !c.InString(offset+start)
		switch {
		case c.InComment(offset + start):
			comments++
		case inCode && text[start:end] == "if" && p.file.role != document:
			conditions++
		case inCode && len(terms) > 0:
			p.uses = append(p.uses, terms[len(terms)-1])
		}
		words, p.length = words+1, p.length+len(terms)
		for _, t := range terms {
			if at, asked := q.position[t]; asked && p.counts[at] < math.MaxUint16 {
				p.counts[at]++
				if inCode {
					p.inCode[at]++
				}
			}
		}
	}
	slices.Sort(p.uses)
	p.uses = slices.Compact(p.uses)
	p.evidence[branches], p.evidence[commentShare] = math.Log(float64(conditions+1)), float64(comments)/float64(words+1)
}

func (p *rankedPassage) examineOwner(q *query, v *vocabulary) {
	terms, asked := 0, 0
	v.each(p.owner.Name, func(t term) {
		terms++
		if q.clue(t).weight > 0 {
			asked++
		}
	})
	// The last term of a name with parts is the whole.
	p.evidence[nameCovered] = min(float64(asked)/float64(max(terms-1, 1)), 1)
	p.name = v.whole(p.owner.Name)
	if c := q.clue(p.name); c.isName {
		p.evidence[isNamed] = min(c.weight, 1)
	}
	p.evidence[parentNamed] = min(q.clue(v.whole(p.owner.Parent)).weight, 1)
	switch {
	case p.file.role == source && p.file.content.InTests(p.start):
		p.evidence[inTestModule] = 1
	case p.owner.Kind == outline.Function:
		p.evidence[ownerLength] = math.Log(1 + float64(p.owner.End-p.owner.Line)/passageLines)
	case p.owner.Kind == outline.Type:
		p.evidence[inType] = 1
	}
}

// rankPassages scores the passages of the files that were examined, and returns them best first.
func rankPassages(files []*rankedFile, q *query) (all []*rankedPassage) {
	var collection rank.Collection
	for _, f := range files {
		for _, p := range f.passages {
			collection.Add(p.length + 1)
			all = append(all, p)
		}
	}
	rarity := make([]float64, len(q.clues))
	for at, count := range having(all, len(q.clues)) {
		rarity[at] = q.clues[at].weight * collection.Rarity(count)
	}
	bm25 := func(counts []uint16, length int) (score float64) {
		for at, count := range counts {
			if count > 0 {
				score += collection.Score(rarity[at], float64(count), length+1)
			}
		}
		return score
	}
	for _, f := range files {
		weighPassages(f.passages, q, rarity, bm25)
	}
	for _, signal := range []int{passageWords, codeWords, ownerWords, neighbourWords, bestInFile, localWords, usesNames} {
		scaleToBest(all, func(p *rankedPassage) *float64 { return &p.evidence[signal] })
	}
	for _, p := range all {
		byPath := p.file.evidence[nameHasWords] + p.file.evidence[isMentioned]
		p.matches = p.file.matches && p.evidence[ownerWords]+p.evidence[isNamed]+byPath > 0
		p.score = p.file.score + weighted(p.evidence[:], passageWeights[:])
	}
	sortBestFirst(all)
	followUses(all)
	sortBestFirst(all)
	return all
}

// having counts the passages that have each clue.
func having(passages []*rankedPassage, clues int) []int {
	counts := make([]int, clues)
	for _, p := range passages {
		for at, count := range p.counts {
			counts[at] += int(min(count, 1))
		}
	}
	return counts
}

// weighPassages scores the words of one file's passages.
func weighPassages(passages []*rankedPassage, q *query, rarity []float64, bm25 func(counts []uint16, length int) float64) {
	local, best := having(passages, len(q.clues)), 0.0
	ownerCounts, ownerLengths := map[*outline.Definition][]uint16{}, map[*outline.Definition]int{}
	for _, p := range passages {
		p.evidence[passageWords], p.evidence[codeWords] = bm25(p.counts, p.length), bm25(p.inCode, p.length)
		best = max(best, p.evidence[passageWords])
		if ownerCounts[p.owner] == nil {
			ownerCounts[p.owner] = make([]uint16, len(q.clues))
		}
		ownerLengths[p.owner] += p.length
		for at, count := range p.counts {
			if count == 0 {
				continue
			}
			ownerCounts[p.owner][at] += min(count, math.MaxUint16-ownerCounts[p.owner][at])
			p.evidence[localWords] += q.clues[at].weight * math.Log(float64(len(passages)+1)/float64(local[at]))
			if q.clues[at].isName {
				p.evidence[usesNames] += rarity[at]
			}
		}
	}
	const reach = 2
	for i, p := range passages {
		p.evidence[bestInFile], p.evidence[ownerWords] = best, p.evidence[passageWords]
		if p.owner != nil {
			p.evidence[ownerWords] = bm25(ownerCounts[p.owner], ownerLengths[p.owner])
		}
		for _, near := range passages[max(i-reach, 0):min(i+reach+1, len(passages))] {
			if near != p {
				p.evidence[neighbourWords] = max(p.evidence[neighbourWords], near.evidence[passageWords])
			}
		}
	}
}

// followUses raises the definitions that the first few passages use: the more, the fewer others use them.
func followUses(bestFirst []*rankedPassage) {
	const followed = 6
	users := map[term]int{}
	for _, p := range bestFirst {
		for _, name := range p.uses {
			users[name]++
		}
	}
	for _, p := range bestFirst {
		for place, best := range bestFirst[:min(len(bestFirst), followed)] {
			if _, used := slices.BinarySearch(best.uses, p.name); used && p.name != best.name {
				p.evidence[usedByBest] = 2 / float64(place+2) / math.Log2(float64(users[p.name]+1))
				p.score += passageWeights[usedByBest] * p.evidence[usedByBest]
				break
			}
		}
	}
}
