package index

import (
	"cmp"
	"encoding/binary"
	"math"
	"path"
	"slices"
	"time"

	"localagent/core/rank"
)

// What speaks for or against a file.
const (
	// hasWords is BM25 of its text.
	hasWords = iota
	// definesName counts the definitions whose names the query spells as code.
	definesName
	nameHasWords
	folderHasWords
	isMentioned
	isRecent
	// These four are in the order of the roles.
	isTest
	isDocument
	isBorrowed
	isOther
	// isAskedFor is set for a test or a document if the query speaks of such.
	isAskedFor
	fileLength
	fileSignals
)

// fileWeights make a score the logarithm of how likely a fix is to lie in a passage. But for isAskedFor, they
// are those of a logistic regression on the fixes that golden/locate does not hold out.
var fileWeights = [fileSignals]float64{
	hasWords: 1.3, definesName: 1.2, nameHasWords: 1.7, folderHasWords: 2.1, isMentioned: 1.5, isRecent: 2.4,
	isTest: -3.7, isDocument: -3.7, isBorrowed: -1.9, isOther: -2.1, isAskedFor: 2.5, fileLength: -0.6,
}

// shortFile keeps a file of a few lines from winning by its shortness alone. It is in terms.
const shortFile = 300

// rankedFile is a file with what a query says of it.
type rankedFile struct {
	*file
	role     role
	evidence [fileSignals]float64
	score    float64
	// matches is set if the query points at it at all.
	matches bool
	// isNamed is set if the query has its name, without the ending, as it would have a definition's.
	isNamed bool
	// lines are those that the query gives for it.
	lines []int

	// These are set once it has been read.
	content  *content
	passages []*rankedPassage
}

// rankFiles scores every file, and returns the most promising first.
func rankFiles(files []file, q *query, v *vocabulary) []*rankedFile {
	ranked, all := make([]*rankedFile, len(files)), make([]rankedFile, len(files))
	var collection rank.Collection
	for i := range files {
		all[i].file, all[i].role, ranked[i] = &files[i], roleOf(files[i].path), &all[i]
		collection.Add(files[i].length + 1)
	}
	weighWords(all, q, &collection)
	weighPaths(all, q, &collection, v)
	if !q.timeless {
		weighTimes(all)
	}
	for _, signal := range []int{hasWords, definesName, nameHasWords, folderHasWords} {
		scaleToBest(ranked, func(f *rankedFile) *float64 { return &f.evidence[signal] })
	}
	asksFor := map[role]float64{test: q.isAbout("test", "spec"), document: q.isAbout("readme", "doc", "documentation", "changelog")}
	for _, f := range ranked {
		if f.role != source {
			f.evidence[isTest+int(f.role-test)] = 1
		}
		f.evidence[isAskedFor] = asksFor[f.role]
		f.evidence[fileLength] = math.Log(float64(max(f.length, shortFile)))
		f.score = weighted(f.evidence[:], fileWeights[:])
	}
	// Its passages will add to a file's score, by about so much for the words that it has.
	const passagesShare = 4
	promise := func(f *rankedFile) float64 { return f.score + passagesShare*f.evidence[hasWords] }
	slices.SortFunc(ranked, func(a, b *rankedFile) int {
		if order := cmp.Compare(promise(b), promise(a)); order != 0 {
			return order
		}
		return cmp.Compare(a.path, b.path)
	})
	return ranked
}

func weighted(evidence, weights []float64) (sum float64) {
	for i, value := range evidence {
		sum += value * weights[i]
	}
	return sum
}

// scaleToBest makes the highest of some values 1, so that long and short queries weigh alike.
func scaleToBest[T any](all []T, value func(T) *float64) {
	best := math.SmallestNonzeroFloat64
	for _, item := range all {
		best = max(best, *value(item))
	}
	for _, item := range all {
		*value(item) /= best
	}
}

// tellsApart reports whether a term that so many files have points at any of them.
func tellsApart(having, files int) bool {
	const few = 8
	return having <= max(files*9/10, few)
}

// weighWords scores the text of each file by BM25, and the names that it defines by their rarity.
func weighWords(files []rankedFile, q *query, collection *rank.Collection) {
	type hit struct {
		file    *rankedFile
		count   int
		defines bool
	}
	hits, definers := make([][]hit, len(q.clues)), make([]int, len(q.clues))
	for i := range files {
		for at, c := range q.clues {
			h := hit{&files[i], files[i].terms.count(c.term), c.isName && files[i].terms.count(c.term.defined()) > 0}
			if h.defines {
				h.count = max(h.count, 1) // Get-Item is two words in the text.
				definers[at]++
			}
			if h.count > 0 {
				hits[at] = append(hits[at], h)
			}
		}
	}
	for at, c := range q.clues {
		rarity, nameRarity := c.weight*collection.Rarity(len(hits[at])), c.weight*collection.Rarity(definers[at])
		for _, h := range hits[at] {
			h.file.matches = h.file.matches || tellsApart(len(hits[at]), len(files))
			h.file.evidence[hasWords] += collection.Score(rarity, float64(h.count), h.file.length+1)
			if h.defines {
				h.file.evidence[definesName] += nameRarity
			}
		}
	}
}

// weighPaths scores each file's name and folders by the query's words, and notes the files that it names.
func weighPaths(files []rankedFile, q *query, collection *rank.Collection, v *vocabulary) {
	// cluesIn also gives the last of the terms, which stands for a whole name.
	cluesIn := func(packed []byte) (clues []int, last term) {
		for ; len(packed) >= 4; packed = packed[4:] {
			last = term(binary.LittleEndian.Uint32(packed))
			if at, asked := q.position[last]; asked && !slices.Contains(clues, at) {
				clues = append(clues, at)
			}
		}
		return clues, last
	}
	inName, inFolder, having := make([][]int, len(files)), make([][]int, len(files)), make([]int, len(q.clues))
	lastFolder, lastClues := "", []int(nil)
	for i := range files {
		f := &files[i]
		if folder, _ := path.Split(f.path); folder != lastFolder {
			lastFolder = folder
			lastClues, _ = cluesIn(v.packed(folder))
		}
		clues, name := cluesIn(f.name)
		inName[i], inFolder[i] = clues, lastClues
		for _, at := range slices.Concat(inName[i], inFolder[i]) {
			having[at] = min(having[at]+1, len(files))
		}
		f.isNamed = q.clue(name).isName
		if named, lines := q.pointsAt(f.path); named {
			f.evidence[isMentioned], f.lines, f.matches = 1, lines, true
		}
	}
	for i := range files {
		f := &files[i]
		for _, at := range inName[i] {
			f.evidence[nameHasWords] += q.clues[at].weight * collection.Rarity(having[at])
			f.matches = f.matches || tellsApart(having[at], len(files))
		}
		for _, at := range inFolder[i] {
			f.evidence[folderHasWords] += q.clues[at].weight * collection.Rarity(having[at])
		}
	}
}

// weighTimes favours the files that were changed last. Those of one checkout count as equally old.
func weighTimes(files []rankedFile) {
	const checkoutTime, halfAfter = int64(time.Minute), 10
	times := make([]int64, len(files))
	for i, f := range files {
		times[i] = f.modified
	}
	slices.Sort(times)
	for i, f := range files {
		if f.modified > times[len(times)/10]+checkoutTime {
			older, _ := slices.BinarySearch(times, f.modified-checkoutTime)
			files[i].evidence[isRecent] = halfAfter / float64(halfAfter+len(times)-older-1)
		}
	}
}
