package memory

import (
	"cmp"
	"context"
	"math"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/rank"
	"localagent/memory/internal/book"
)

const (
	// meaningShare is the embedding's part in a fused score.
	meaningShare = 0.6
	// minRelevance is the part of the best score that a note needs to count as relevant.
	minRelevance = 0.3
	// maxQueryLength bounds the work for a task that is mostly a pasted log, in bytes.
	maxQueryLength = 16 << 10
)

// hit is a note with how well it answers a query.
type hit struct {
	book.Entry
	score float64
	// via is set for a note that only a link led to.
	via *Hop
}

// scores has a number for each entry of each book.
type scores [][]float64

func newScores(books []*book.Book) scores {
	all := make(scores, len(books))
	for i, b := range books {
		all[i] = make([]float64, len(b.Entries))
	}
	return all
}

// best is the highest score, and never zero.
func (all scores) best() float64 {
	best := math.SmallestNonzeroFloat64
	for _, ofBook := range all {
		for _, score := range ofBook {
			best = max(best, score)
		}
	}
	return best
}

// rank returns the relevant ones among the eligible notes, and those linked with the best of them, best first.
func (e embedder) rank(ctx context.Context, s *core.Session, books []*book.Book, query string,
	eligible func(book.Entry) bool) ([]hit, error) {
	if len(query) > maxQueryLength {
		query = query[:maxQueryLength/2] + " " + query[len(query)-maxQueryLength/2:]
	}
	byWords := bm25(books, query, eligible)
	byMeaning, err := e.similarity(ctx, s, books, query, eligible)
	if ctx.Err() != nil || fault.Is(err, fault.Cancelled, fault.Stopped) {
		return nil, cmp.Or(err, context.Cause(ctx))
	} else if err != nil {
		failure := fault.From(err)
		s.Notice("Notes were found by their words alone. %s %s", failure.Message, failure.Hint)
	}
	fused, bestWords, bestMeaning := byWords, byWords.best(), byMeaning.best()
	for i := range fused {
		for j := range fused[i] {
			fused[i][j] /= bestWords
			if byMeaning != nil {
				fused[i][j] = (1-meaningShare)*fused[i][j] + meaningShare*(byMeaning[i][j]/bestMeaning)
			}
		}
	}
	var found []hit
	floor := minRelevance * fused.best()
	for i, b := range books {
		for j, entry := range slices.Backward(b.Entries) {
			if fused[i][j] > floor {
				found = append(found, hit{Entry: entry, score: fused[i][j] * priority(entry)})
			}
		}
	}
	// Among equals the narrower scope comes first, and then the later note.
	sortBestFirst(found)
	return followLinks(s, books, found, eligible)
}

func sortBestFirst(found []hit) {
	slices.SortStableFunc(found, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
}

// priority lets importance and confidence reorder notes that match about as well.
func priority(entry book.Entry) float64 {
	return (0.85 + 0.05*float64(entry.Importance())) * (0.75 + 0.25*entry.Confidence())
}

// bm25 scores the books as one collection.
func bm25(books []*book.Book, query string, eligible func(book.Entry) bool) scores {
	var notes rank.Collection
	for _, b := range books {
		for _, entry := range b.Entries {
			notes.Add(entry.Length())
		}
	}
	terms := new(rank.Splitter).Query(query)
	slices.Sort(terms)
	all := newScores(books)
	for _, term := range slices.Compact(terms) {
		having := 0
		for _, b := range books {
			b.Postings(term, func(int, int) { having++ })
		}
		rarity := notes.Rarity(having)
		for i := 0; having > 0 && i < len(books); i++ {
			books[i].Postings(term, func(position, count int) {
				if entry := books[i].Entries[position]; eligible(entry) {
					all[i][position] += notes.Score(rarity, float64(count), entry.Length())
				}
			})
		}
	}
	return all
}
