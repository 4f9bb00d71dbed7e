package scan

import (
	"context"

	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/searchsvc/query"
)

// emitter hands a chunk to the cursor's reader, waiting while that is behind.
type emitter func(*query.Chunk) error

// cursor implements query.Cursor over a producer that runs on its own goroutine.
type cursor struct {
	cancel context.CancelFunc
	chunks chan *query.Chunk
	// err is set before chunks is closed.
	err error
}

func startCursor(ctx context.Context, supervisor supervise.Supervisor, produce func(context.Context, emitter) error) *cursor {
	ctx, cancel := context.WithCancel(ctx)
	c := &cursor{cancel: cancel, chunks: make(chan *query.Chunk, 2)}
	emit := func(chunk *query.Chunk) error {
		select {
		case c.chunks <- chunk:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	go func() {
		defer close(c.chunks)
		c.err = supervisor.Do("scan", func() error { return produce(ctx, emit) })
	}()
	return c
}

func (c *cursor) Next() (*query.Chunk, error) {
	if chunk, ok := <-c.chunks; ok {
		return chunk, nil
	}
	return nil, c.err
}

func (c *cursor) Close() {
	c.cancel()
	for open := true; open; {
		_, open = <-c.chunks
	}
}
