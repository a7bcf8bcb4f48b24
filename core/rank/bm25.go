package rank

import "math"

// saturation and lengthWeight are BM25's k1 and b, at their usual values.
const saturation, lengthWeight = 1.2, 0.75

// A Collection holds the totals that BM25 needs. How documents and their terms
// are stored is up to the caller.
type Collection struct {
	documents, length float64
}

// Add counts a document of so many terms.
func (c *Collection) Add(length int) {
	c.documents++
	c.length += float64(length)
}

// Rarity is the weight of a term that so many of the documents have.
func (c *Collection) Rarity(having int) float64 {
	return math.Log(1 + (c.documents-float64(having)+0.5)/(float64(having)+0.5))
}

// Score is what one term adds to the score of a document that has it count times.
func (c *Collection) Score(rarity, count float64, length int) float64 {
	damping := saturation * (1 - lengthWeight + lengthWeight*float64(length)*c.documents/c.length)
	return rarity * count * (saturation + 1) / (count + damping)
}
