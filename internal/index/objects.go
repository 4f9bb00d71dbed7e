package index

import (
	"bytes"
	"slices"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/internal/rowset"
)

// Objects tells which rows of a text column may be JSON objects, and so have keys.
type Objects struct{ rows, escaped rowset.Set }

// Rows gives the rows whose text begins, after any JSON white space, with a brace.
func (o *Objects) Rows() rowset.Set { return slices.Clone(o.rows) }

// Escaped gives those of Rows that have a backslash. In the others a string is spelled as it reads.
func (o *Objects) Escaped() rowset.Set { return slices.Clone(o.escaped) }

// Size is the memory held, in bytes.
func (o *Objects) Size() int { return 48 + 8*(len(o.rows)+len(o.escaped)) }

func (b *builder) appendObjects(dst []byte, v *column.Vector) []byte {
	var rows, escaped []uint32
	for row, entry := range v.All {
		if text := v.Text.At(entry); jsontext.OpensObject(text) {
			if rows = append(rows, row); bytes.IndexByte(text, '\\') >= 0 {
				escaped = append(escaped, row)
			}
		}
	}
	return b.appendPacked(dst, appendBytes(appendBytes(nil, appendList(nil, rows)), appendList(nil, escaped)))
}

func parseObjects(section *input, rows int) (*Objects, error) {
	in, o := section.unpack(), &Objects{}
	var list listReader
	for _, set := range []*rowset.Set{&o.rows, &o.escaped} {
		if *set = list.addRows(nil, in.bytes(), rows, everyBlock); list.bad {
			return nil, errMalformed
		}
	}
	if err := in.finish(); err != nil {
		return nil, err
	}
	return o, section.finish()
}
