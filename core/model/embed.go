package model

import (
	"context"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/internal/permit"
)

const (
	embedOperation = "model.embed"
	// embedBatch is few enough texts for a slow machine to answer in time.
	embedBatch = 16
)

// Embedder is a provider that can turn texts into vectors, one for each, in order.
type Embedder interface {
	Embed(ctx context.Context, p permit.Permit, model string, texts []string) ([][]float32, error)
}

// Embed returns a vector for each text. All have the same length. Beside an
// error it returns those of the first texts, as far as it got.
func (c *Client) Embed(ctx context.Context, s *core.Session, texts []string) (vectors [][]float32, err error) {
	embedder, ok := c.Provider.(Embedder)
	if !ok {
		return nil, fault.New(fault.Config, "The provider %s has no embeddings.", c.Label).
			WithHint("Name one that has, such as ollama, in the setting embedding_provider.")
	}
	_, err = s.Do(ctx, embedOperation, exchange{c, func(ctx context.Context, p core.Permit) error {
		for batch := range slices.Chunk(texts, embedBatch) {
			got, err := embedder.Embed(ctx, p, c.Model, batch)
			if err != nil {
				return err
			}
			done := len(vectors)
			vectors = append(vectors, got...)
			if len(got) != len(batch) || slices.ContainsFunc(got, func(v []float32) bool { return len(v) == 0 || len(v) != len(vectors[0]) }) {
				vectors = vectors[:done]
				return fault.New(fault.ModelRequestFailed, "%s did not give one embedding for each text.", c.Label).
					WithHint("Check that %s is an embedding model.", c.Model)
			}
		}
		return nil
	}})
	return vectors, err
}
