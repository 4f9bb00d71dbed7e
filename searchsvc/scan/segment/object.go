package segment

import (
	"cmp"
	"slices"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
)

// objectsAtOnce is how many rows' objects are put together at a time.
const objectsAtOnce = 2048

// object gives, for each row, the attributes of one place as a JSON object, sorted by key. It
// always goes by page: spreading hundreds of sparse columns over every row would cost far more.
func (v View) object(place schema.Place) (*dense.Vector, error) {
	objects := &dense.Vector{Type: query.Text, Rows: v.Len()}
	var builder objectBuilder
	for start := 0; start < v.Len(); start += objectsAtOnce {
		rows := dense.Block{Start: uint32(start), Len: min(objectsAtOnce, v.Len()-start)}.List()
		if err := builder.collect(v.Within(rows), place); err != nil {
			return nil, err
		}
		builder.appendObjects(&objects.Text, len(rows))
		if len(objects.Text.Data) > dense.MaxText {
			return nil, dense.ErrTooMuchText
		}
	}
	return objects, nil
}

// member is one `"key":value` of one row: the builder's text from start to end.
type member struct {
	row, start, end uint32
	name            string
}

type objectBuilder struct {
	text    []byte
	members []member
	walkers walkers
}

func (b *objectBuilder) collect(v View, place schema.Place) error {
	b.text, b.members = b.text[:0], b.members[:0]
	for _, key := range v.layout.Load().Stored {
		if key.Place != place && key != schema.Overflow.Key {
			continue
		}
		if !v.source.mayHave(key, v.listed) {
			continue
		}
		values, err := v.stored(key)
		if err != nil {
			return err
		}
		if values.Entries() > 0 {
			b.collectColumn(key, values, place)
		}
		if len(b.text) > dense.MaxText {
			return dense.ErrTooMuchText
		}
	}
	return nil
}

func (b *objectBuilder) collectColumn(key schema.Key, values *dense.Vector, place schema.Place) {
	entries := column.Vector{Words: values.Words, Text: values.Text}
	for row := range uint32(values.Rows) {
		code := values.Code(row)
		switch {
		case code == 0:
		case key == schema.Overflow.Key:
			b.walkers.eachOverflowed(values.Text.At(int(code-1)), func(key schema.Key, value jsontext.Value) {
				if key.Place == place {
					b.addOverflowed(row, key.Name, value)
				}
			})
		default:
			b.add(row, key.Name, &entries, key.Kind, int(code-1))
		}
	}
}

func (b *objectBuilder) addOverflowed(row uint32, name string, value jsontext.Value) {
	one := column.Vector{Words: []int64{value.Word}}
	one.Text.Append(value.Text)
	if value.Kind == schema.Bytes {
		value.Kind = schema.String
	}
	b.add(row, name, &one, value.Kind, 0)
}

func (b *objectBuilder) add(row uint32, name string, values *column.Vector, kind schema.Kind, entry int) {
	start := len(b.text)
	b.text = append(jsontext.AppendString(b.text, name), ':')
	b.text = jsontext.AppendValue(b.text, values, kind, entry)
	b.members = append(b.members, member{row, uint32(start), uint32(len(b.text)), name})
}

func (b *objectBuilder) appendObjects(dst *column.Strings, rows int) {
	// A counting sort by row. It keeps each row's members by name, but for those from overflow.
	ends := make([]int, rows+1)
	for _, m := range b.members {
		ends[m.row+1]++
	}
	for row := range rows {
		ends[row+1] += ends[row]
	}
	byRow := make([]member, len(b.members))
	for _, m := range b.members {
		byRow[ends[m.row]] = m
		ends[m.row]++
	}

	dst.Data = slices.Grow(dst.Data, len(b.text)+len(b.members)+2*rows)
	start := 0
	for _, end := range ends[:rows] {
		members := byRow[start:end]
		slices.SortFunc(members, func(a, b member) int { return cmp.Compare(a.name, b.name) })
		dst.Data = append(dst.Data, '{')
		for i, m := range members {
			if i > 0 {
				dst.Data = append(dst.Data, ',')
			}
			dst.Data = append(dst.Data, b.text[m.start:m.end]...)
		}
		dst.Data = append(dst.Data, '}')
		dst.End()
		start = end
	}
}
