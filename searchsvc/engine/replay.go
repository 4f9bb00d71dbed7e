package engine

import (
	"sync"

	"github.com/openwit/openwit/searchsvc/query"
)

// replay is a cursor that gives some outputs of chunks at hand, and then of those that rest has
// still to give, if it is set. Closing rest is left to its owner.
type replay struct {
	rest    query.Cursor
	outputs []int

	mu     sync.Mutex
	chunks []*query.Chunk
}

func (r *replay) Next() (*query.Chunk, error) {
	whole, err := r.nextWhole()
	if whole == nil {
		return nil, err
	}
	chunk := &query.Chunk{Rows: whole.Rows, Columns: make([]query.Values, len(r.outputs))}
	for i, output := range r.outputs {
		chunk.Columns[i] = whole.Columns[output]
	}
	return chunk, nil
}

func (r *replay) nextWhole() (chunk *query.Chunk, err error) {
	r.mu.Lock()
	if len(r.chunks) > 0 {
		chunk, r.chunks = r.chunks[0], r.chunks[1:]
	}
	r.mu.Unlock()
	if chunk == nil && r.rest != nil {
		return r.rest.Next()
	}
	return chunk, nil
}

func (*replay) Close() {}
