// Package dense is the form in which the scan computes on a column: any row's value is one index
// away, and dictionary codes are as narrow as they can be.
package dense

import (
	"encoding/hex"
	"fmt"
	"math"
	"sync"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/query"
)

// MaxText bounds the text that is copied into one vector. A long value that many rows share
// would otherwise grow without limit.
const MaxText = 1 << 30

// ErrTooMuchText is the error past MaxText.
var ErrTooMuchText = fmt.Errorf("%w: one step would copy more than 1 GiB of text", query.ErrMemory)

// Vector is one typed value, or NULL, for each row. It never changes once built.
//
// Its values are entries in Words or Text. In a plain vector row i has entry i and none is NULL.
// In a coded one each row has a code: 0 for NULL, else its entry plus one. Entries may repeat.
type Vector struct {
	Type query.Type
	// Hex says that Text holds the raw bytes of ids, which read as hex.
	Hex   bool
	Rows  int
	Words []int64
	Text  column.Strings

	codes codes // nil if plain

	zonesOnce   sync.Once
	zones       []zone
	countsOnce  sync.Once
	counts      []uint32
	presentOnce sync.Once
	present     rowset.Set
	masksOnce   sync.Once
	masks       []rowset.Set
}

// FromStored spreads a stored column of the given number of rows. It shares the values.
func FromStored(stored *column.Vector, kind schema.Kind, rows int) *Vector {
	v := newOfKind(kind, rows)
	if stored == nil {
		v.codes = runs{{end: uint32(rows)}}
		return v
	}
	v.Words, v.Text = stored.Words, stored.Text
	if few, ok := fewRunsOf(stored, rows); ok {
		v.codes = few
	} else if stored.Codes != nil || stored.Count() < rows {
		each := newCodes(rows, stored.Entries())
		each.spread(stored)
		v.codes = each
	}
	return v
}

// OfEntries is the plain vector of a stored dictionary's entries. It shares them.
func OfEntries(stored *column.Vector, kind schema.Kind) *Vector {
	v := newOfKind(kind, stored.Entries())
	v.Words, v.Text = stored.Words, stored.Text
	return v
}

func newOfKind(kind schema.Kind, rows int) *Vector {
	return &Vector{Type: query.TypeOf(kind), Hex: kind == schema.TraceID || kind == schema.SpanID, Rows: rows}
}

// FromValues gives a chunk's column as a vector. It shares the values.
func FromValues(values query.Values, valueType query.Type, rows int) *Vector {
	v := &Vector{Type: valueType, Rows: rows, Words: values.Words, Text: values.Text}
	if values.Nulls != nil {
		wide := make([]uint32, rows)
		for row := range uint32(rows) {
			if !values.Nulls.Has(row) {
				wide[row] = row + 1
			}
		}
		v.SetCodes(wide)
	}
	return v
}

// SetCodes makes a vector that is being built a coded one. Its entries must be in place.
func (v *Vector) SetCodes(wide []uint32) {
	each := newCodes(len(wide), v.Entries())
	each.set(wide)
	v.codes = each
}

// Coded reports whether rows have codes.
func (v *Vector) Coded() bool { return v.codes != nil }

// Entries is the length of Words or Text.
func (v *Vector) Entries() int { return len(v.Words) + v.Text.Len() }

// Code is 0 for a row that is NULL, and otherwise its entry plus one.
func (v *Vector) Code(row uint32) uint32 {
	if v.codes == nil {
		return row + 1
	}
	return v.codes.at(row)
}

// Codes gives the Code of each row of a block. It fills dst, which has the block's length.
func (v *Vector) Codes(dst []uint32, block Block) {
	clear(dst)
	v.Combine(dst, block, 0)
}

// Combine sets dst[i] to dst[i]*radix plus the Code of the block's i-th row.
func (v *Vector) Combine(dst []uint32, block Block, radix uint32) {
	if v.codes != nil {
		v.codes.combine(dst, block, radix)
		return
	}
	for i := range dst {
		dst[i] = dst[i]*radix + block.Row(i) + 1
	}
}

// EachBlock gives the Code of every row, some rows at a time, with the number of the first.
func (v *Vector) EachBlock(visit func(first int, rowCodes []uint32)) {
	const blockRows = 2048
	buffer := make([]uint32, min(blockRows, v.Rows))
	for first := 0; first < v.Rows; first += blockRows {
		rowCodes := buffer[:min(blockRows, v.Rows-first)]
		v.Codes(rowCodes, Block{Start: uint32(first), Len: len(rowCodes)})
		visit(first, rowCodes)
	}
}

// Counts gives the number of rows for each code. Callers must not change it.
func (v *Vector) Counts() []uint32 {
	v.countsOnce.Do(func() {
		v.counts = make([]uint32, v.Entries()+1)
		v.EachBlock(func(_ int, rowCodes []uint32) {
			for _, code := range rowCodes {
				v.counts[code]++
			}
		})
	})
	return v.counts
}

// AppendText appends an entry as it reads as text: an id in hex, and a number or boolean as in JSON.
func (v *Vector) AppendText(dst []byte, entry int) []byte {
	switch {
	case v.Hex:
		return hex.AppendEncode(dst, v.Text.At(entry))
	case v.Type == query.Text:
		return append(dst, v.Text.At(entry)...)
	}
	kind := [...]schema.Kind{query.Int: schema.Int, query.Uint: schema.Uint, query.Float: schema.Double, query.Bool: schema.Bool}[v.Type]
	return jsontext.AppendText(dst, &column.Vector{Words: v.Words}, kind, entry)
}

// Size is the memory held, in bytes, with room for what is computed on demand.
func (v *Vector) Size() int {
	size := 8*cap(v.Words) + v.Text.Size()
	if v.codes == nil {
		return size + len(v.Words)/4
	}
	if v.hasMasks() {
		size += (v.Entries() + 1) * v.Rows / 8
	}
	return size + v.codes.size() + 4*v.Entries() + v.Rows/8
}

// Values copies out a block's rows.
func (v *Vector) Values(block Block) (query.Values, error) {
	rowCodes := make([]uint32, block.Len)
	v.Codes(rowCodes, block)
	var values query.Values
	if v.Type == query.Text {
		var err error
		if values.Text, err = v.textOf(rowCodes); err != nil {
			return values, err
		}
	} else {
		values.Words = make([]int64, block.Len)
	}
	for i, code := range rowCodes {
		switch {
		case code == 0:
			if values.Nulls == nil {
				values.Nulls = rowset.New(block.Len)
			}
			values.Nulls.Add(uint32(i))
		case values.Words != nil:
			values.Words[i] = v.Words[code-1]
		}
	}
	return values, nil
}

func (v *Vector) textOf(rowCodes []uint32) (column.Strings, error) {
	size := 0
	for _, code := range rowCodes {
		if code != 0 {
			size += int(v.Text.Offsets[code] - v.Text.Offsets[code-1])
		}
	}
	if v.Hex {
		size *= 2
	}
	if size > MaxText {
		return column.Strings{}, ErrTooMuchText
	}
	text := column.Strings{Offsets: make([]uint32, len(rowCodes)+1), Data: make([]byte, 0, size)}
	for i, code := range rowCodes {
		if code != 0 {
			text.Data = v.AppendText(text.Data, int(code-1))
		}
		text.Offsets[i+1] = uint32(len(text.Data))
	}
	return text, nil
}

// Key maps a word of the given type to an integer that sorts as SQL sorts the value: -0 equals 0,
// and NaN is above every other double.
func Key(wordType query.Type, word int64) int64 {
	switch wordType {
	case query.Uint:
		return word ^ math.MinInt64
	case query.Float:
		const infinity = 0x7ff << 52
		magnitude := word & math.MaxInt64
		if magnitude > infinity {
			return infinity + 1
		}
		if word < 0 {
			return -magnitude
		}
	}
	return word
}

// Word gives the bits of a double.
func Word(f float64) int64 { return int64(math.Float64bits(f)) }

// Float is the inverse of Word.
func Float(word int64) float64 { return math.Float64frombits(uint64(word)) }
