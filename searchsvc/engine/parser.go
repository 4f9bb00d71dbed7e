package engine

import (
	"context"
	"sync"

	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/searchsvc/duck"
	"github.com/openwit/openwit/searchsvc/query"
)

const (
	// Parsing takes up to a few hundred bytes for each of the text, so the parser's own database,
	// which has little memory, gets only short texts.
	parserMemoryBytes = 32 << 20
	maxShortSQL       = 2 << 10
	// The trees of this many texts are kept, if text and tree are this small together.
	maxKeptTrees     = 128
	maxKeptTreeBytes = 16 << 10
)

// parser implements planner.Parser on a database of its own that has no worker threads. Where there
// are some, DuckDB wakes one for every statement, which adds half to the cost of parsing, and much
// more while they are busy.
type parser struct {
	own, shared *duck.DB

	mu sync.Mutex
	// trees spares the parsing of a text that comes again, as dashboards and statements with
	// parameters do. A tree depends on nothing but its text.
	trees map[string][]byte
}

func newParser(shared *duck.DB, setup []string, supervisor supervise.Supervisor) (*parser, error) {
	own, err := duck.Open(duck.Settings{MemoryLimit: parserMemoryBytes, Threads: 1, Supervisor: supervisor}, setup)
	if err != nil {
		return nil, err
	}
	return &parser{own: own, shared: shared, trees: map[string][]byte{}}, nil
}

func (p *parser) close() { p.own.Close() }

func (p *parser) acquire(ctx context.Context, sql string) (*duck.Conn, error) {
	if len(sql) > maxShortSQL {
		return p.shared.Acquire(ctx)
	}
	return p.own.Acquire(ctx)
}

func (p *parser) Serialize(ctx context.Context, sql string) ([]byte, error) {
	p.mu.Lock()
	tree := p.trees[sql]
	p.mu.Unlock()
	if tree != nil {
		return tree, nil
	}
	conn, err := p.acquire(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer conn.Release()
	if tree, err = conn.Serialize(ctx, sql); err == nil && len(sql)+len(tree) <= maxKeptTreeBytes {
		p.keep(sql, tree)
	}
	return tree, err
}

func (p *parser) keep(sql string, tree []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for victim := range p.trees {
		if len(p.trees) < maxKeptTrees {
			break
		}
		delete(p.trees, victim)
	}
	p.trees[sql] = tree
}

func (p *parser) Constants(ctx context.Context, selectSQL string) ([]query.Literal, error) {
	conn, err := p.acquire(ctx, selectSQL)
	if err != nil {
		return nil, err
	}
	defer conn.Release()
	return conn.Constants(ctx, selectSQL)
}
