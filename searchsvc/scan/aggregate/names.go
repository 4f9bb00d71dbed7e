package aggregate

import (
	"crypto/rand"
	"sync"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/cache"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

// numbering gives the values of one column codes that hold across segments. It stays in the cache
// with each segment's translation into it, so that later queries merge groups without hashing.
type numbering struct {
	// id tells translations into this numbering from those into an evicted one.
	id string

	mu         sync.Mutex
	dictionary dense.Dictionary
	hex        bool
}

func (n *numbering) Size() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.dictionary.Size()
}

// maxSharedBytes is the size past which a numbering is dropped, and starts again with the values
// that queries still meet.
const maxSharedBytes = 256 << 20

// names is one query's use of a numbering.
type names struct {
	*numbering
	of        query.Expr
	startSize int
	shared    *cache.Cache // nil unless of is a column
	key       cache.Key
}

func openNames(shared *cache.Cache, table schema.Table, of query.Expr) *names {
	column, isColumn := of.(query.Column)
	if !isColumn {
		return &names{numbering: &numbering{}, of: of}
	}
	n := &names{of: of, shared: shared, key: cache.Key{
		Owner: "numbering " + table.String(), Kind: uint8(column.Source), Name: column.Name, Number: int64(column.As),
	}}
	var found bool
	if n.numbering, found = cache.Peek[*numbering](shared, n.key); !found {
		n.numbering = &numbering{id: rand.Text()}
	}
	n.startSize = n.Size()
	return n
}

func (n *names) growth() int { return n.Size() - n.startSize }

func (n *names) close() {
	switch {
	case n.shared == nil:
	case n.Size() > maxSharedBytes:
		n.shared.Remove(n.key)
	default:
		n.shared.Put(n.key, n.numbering)
	}
}

// translation gives the lasting code for each of a segment's codes.
type translation []uint32

func (t translation) Size() int { return 4 * len(t) }

// worthTranslating is how many entries a column may have for each one in use, and still be
// translated whole.
const worthTranslating = 16

// translator returns a function that turns a vector's codes into lasting ones, in place. It will
// be given about as many as expected.
func (n *names) translator(view segment.View, values *dense.Vector, expected int) (func(codes []uint32), error) {
	if n.Size()+values.Text.Size() > 2*dense.MaxText {
		return nil, dense.ErrTooMuchText
	}
	byHashing := func(codes []uint32) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.hex = n.hex || values.Hex
		for i, code := range codes {
			if code != 0 {
				codes[i] = n.dictionary.Entry(values, int(code-1))
			}
		}
	}
	wanted, isColumn := n.of.(query.Column)
	if !isColumn || !view.Whole() || !values.Coded() || values.Entries() > worthTranslating*expected {
		return byHashing, nil
	}
	c, err := view.Column(wanted)
	if err != nil {
		return nil, err
	}
	table, err := segment.Remember(c, n.id, func() (translation, error) {
		table := make(translation, values.Entries()+1)
		for code := range table {
			table[code] = uint32(code)
		}
		byHashing(table)
		return table, nil
	})
	return func(codes []uint32) {
		for i, code := range codes {
			codes[i] = table[code]
		}
	}, err
}

func (n *names) values(codes []uint32) (query.Values, error) {
	n.mu.Lock()
	values := n.dictionary.Vector(n.of.Type(), codes)
	values.Hex = n.hex
	n.mu.Unlock()
	return values.Values(dense.Block{Len: len(codes)})
}
