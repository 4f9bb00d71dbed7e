package batch

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/internal/schema"
)

// Encoded is the rows that one request gives to one table.
type Encoded struct {
	Table schema.Table
	Rows  uint32
	// Payload is one Arrow IPC record batch. Equal requests give equal payloads.
	Payload []byte
}

// An encoder is reused with its keys and buffers, unless an unusual request has left it with more
// than this.
const (
	maxKeptNames = 4096
	maxKeptBytes = 16 << 20
)

var encoders [len(schema.Tables)]sync.Pool

// encoder writes the rows of one table. Its methods write to the current row, or to the current
// group if that is the column's tier.
type encoder struct {
	table schema.Table
	// builtins is indexed by field id.
	builtins []*builder
	names    [schema.Resource + 1]nameTable
	// columns lists the builders that this request has used, in the order of first use.
	columns []*builder

	// position is the index of the current group or row of each tier.
	position [tiers]int
	// starts holds the first row of each group.
	starts [perRow][]int64
	groups
	// exact holds the members of _exact for the current group or row of each tier.
	exact [tiers][]byte
	// rejections writes the request's rows of the rejected table, if it has any.
	rejections *encoder
	// err is the first failure. Writing goes on after it, and finish reports it.
	err error

	// maps counts the lists of attributes that the encoder has ever begun.
	maps   uint64
	json   jsonWriter
	marked []*attributeName
	walker jsontext.Walker
	assembler
	heldBytes int
}

func newEncoder(table schema.Table) *encoder {
	if e, ok := encoders[table].Get().(*encoder); ok {
		return e
	}
	e := &encoder{table: table}
	for _, field := range table.Builtins() {
		if missing := int(field.ID) + 1 - len(e.builtins); missing > 0 {
			e.builtins = append(e.builtins, make([]*builder, missing)...)
		}
		e.builtins[field.ID] = e.newBuilder(field.Key)
	}
	return e
}

func (e *encoder) newBuilder(key schema.Key) *builder {
	t, _ := tierOf(e.table, key)
	return &builder{label: LabelOf(key), tier: t}
}

// finish gives the request's batches. The encoder must not be used after it.
func (e *encoder) finish() ([]Encoded, error) {
	defer e.release()
	var batches []Encoded
	for _, part := range [...]*encoder{e, e.rejections} {
		if part == nil || part.position[perRow] == 0 {
			continue
		}
		encoded, err := part.encoded()
		if err != nil {
			return nil, fmt.Errorf("encode a request for table %s: %w", part.table, err)
		}
		batches = append(batches, encoded)
	}
	return batches, nil
}

func (e *encoder) encoded() (Encoded, error) {
	if e.json.tooDeep {
		return Encoded{}, fmt.Errorf("a value is nested more than %d levels deep", maxDepth)
	}
	if e.err != nil {
		return Encoded{}, e.err
	}
	// A column is empty if a later attribute of the same name replaced its only value.
	e.columns = slices.DeleteFunc(e.columns, func(b *builder) bool {
		b.listed = len(b.numbers) > 0
		return !b.listed
	})
	rows := e.position[perRow]
	payload, err := e.assemble(e.table, rows, e.columns, &e.starts)
	return Encoded{Table: e.table, Rows: uint32(rows), Payload: payload}, err
}

func (e *encoder) release() {
	if e.rejections != nil {
		e.rejections.release()
	}
	for _, b := range e.columns {
		e.heldBytes += b.reset()
	}
	names, nameBytes := 0, 0
	for place := range e.names {
		names += len(e.names[place].byCode)
		nameBytes += e.names[place].codes.Values.Size()
	}
	if e.err != nil || e.json.tooDeep || names > maxKeptNames || e.heldBytes+nameBytes > maxKeptBytes {
		return
	}
	for t := range e.starts {
		e.starts[t], e.exact[t] = e.starts[t][:0], e.exact[t][:0]
	}
	e.columns, e.position, e.groups, e.rejections = e.columns[:0], [tiers]int{}, groups{}, nil
	encoders[e.table].Put(e)
}

func (e *encoder) put(b *builder, number int64) {
	if !b.listed {
		b.listed = true
		e.columns = append(e.columns, b)
	}
	b.add(e.position[b.tier], number)
}

func (e *encoder) putText(b *builder, text string) {
	b.addText(text)
	e.put(b, int64(len(text)))
}

// word and text store a value whatever it is. The methods named optional store zero as NULL, since
// OTLP cannot tell it from no value.

func (e *encoder) word(id schema.FieldID, word int64) { e.put(e.builtins[id], word) }

func (e *encoder) text(id schema.FieldID, text string) { e.putText(e.builtins[id], text) }

func (e *encoder) optionalWord(id schema.FieldID, word int64) {
	if word != 0 {
		e.word(id, word)
	}
}

func (e *encoder) optionalText(id schema.FieldID, text string) {
	if text != "" {
		e.text(id, text)
	}
}

func (e *encoder) traceID(id pcommon.TraceID) {
	if !id.IsEmpty() {
		e.text(schema.TraceIDField.ID, borrow(id[:]))
	}
}

func (e *encoder) spanID(field schema.FieldID, id pcommon.SpanID) {
	if !id.IsEmpty() {
		e.text(field, borrow(id[:]))
	}
}

func doubleWord(f float64) int64 { return int64(math.Float64bits(f)) }

func boolWord(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// usable reports whether a time is set, and below the value that SQL reads as infinity.
func usable(t pcommon.Timestamp) bool { return t != 0 && t < math.MaxInt64 }

// filingTime is the time that a row was sent with or, if that is unset, the fallback. If it is not
// usable, the row has no stored timestamp and is read under its time of receipt.
func filingTime(sent, fallback pcommon.Timestamp) pcommon.Timestamp { return cmp.Or(sent, fallback) }

func (e *encoder) timestamp(sent, fallback pcommon.Timestamp) {
	if t := filingTime(sent, fallback); usable(t) {
		e.word(schema.Timestamp.ID, int64(t))
	}
	if !usable(sent) {
		e.word(schema.OriginalTimestamp.ID, int64(sent))
	}
}

func (e *encoder) optionalTime(id schema.FieldID, t pcommon.Timestamp) {
	if usable(t) {
		e.word(id, int64(t))
	} else if t != 0 {
		e.exactWord(e.builtins[id], int64(t))
	}
}

// enum stores the word for a number, or "unknown" if there is none. An empty word is NULL.
func (e *encoder) enum(id schema.FieldID, words []string, number int32) {
	if number >= 0 && int(number) < len(words) {
		e.optionalText(id, words[number])
		return
	}
	e.text(id, unknownWord)
	e.exactWord(e.builtins[id], int64(number))
}
