package rank

import "math"

// Vector is an embedding's direction, in one signed byte for each dimension.
type Vector []byte

// NewVector shrinks an embedding to a quarter of its size.
func NewVector(embedding []float32) Vector {
	largest := float64(math.SmallestNonzeroFloat32)
	for _, value := range embedding {
		largest = max(largest, math.Abs(float64(value)))
	}
	vector := make(Vector, len(embedding))
	for i, value := range embedding {
		vector[i] = byte(int8(math.Round(127 * float64(value) / largest)))
	}
	return vector
}

// Cosine is 1 for the same direction, and 0 for vectors that cannot be compared.
func (v Vector) Cosine(other Vector) float64 {
	if len(v) != len(other) {
		return 0
	}
	var product, own, others int
	for i := range v {
		a, b := int(int8(v[i])), int(int8(other[i]))
		product, own, others = product+a*b, own+a*a, others+b*b
	}
	return float64(product) / math.Sqrt(max(1, float64(own)*float64(others)))
}
