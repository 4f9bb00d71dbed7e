package segment

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strconv"

	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
)

// While a column is converted, a row or entry has a code of the result or one of these.
const (
	// notHere is the mark of a row that no origin so far has a value for.
	notHere = ^uint32(0)
	// unseen is the mark of an entry that has not been converted yet.
	unseen = notHere - 1
)

// convert merges a column's origins into one vector of its type. Each entry is converted once.
func (v View) convert(c *Column) (*dense.Vector, error) {
	converter := converter{to: c.Type}
	rowCodes := slices.Repeat([]uint32{notHere}, v.Len())
	for _, origin := range c.origins {
		if err := v.convertOrigin(rowCodes, origin, &converter); err != nil {
			return nil, err
		}
	}
	for row, code := range rowCodes {
		if code == notHere {
			rowCodes[row] = 0
		}
	}
	return converter.values.Vector(c.Type, rowCodes), nil
}

// convertOrigin gives a code to each row that has none yet and has a value in the origin.
func (v View) convertOrigin(rowCodes []uint32, from origin, c *converter) error {
	// Bodies go page by page, and only the pages that hold JSON are read.
	if file, isFile := v.source.(*fileSource); isFile && v.Whole() && from.key == schema.BodyText.Key {
		rows := v.All()
		if objects := v.objectRows(from.key); objects != nil {
			rows = objects.Rows()
		}
		if rows == nil {
			return nil
		}
		return file.eachPage(from.key, rows, func(page *dense.Page) {
			for row, entry := range page.All {
				if rowCodes[row] == notHere {
					rowCodes[row] = c.entry(from, page.Entries, entry)
				}
			}
		})
	}
	stored, err := v.stored(from.key)
	if err != nil {
		return err
	}
	converted := slices.Repeat([]uint32{unseen}, stored.Entries()+1)
	converted[0] = notHere
	stored.EachBlock(func(first int, storedCodes []uint32) {
		for i, code := range storedCodes {
			if rowCodes[first+i] != notHere {
				continue
			}
			if converted[code] == unseen {
				converted[code] = c.entry(from, stored, int(code-1))
			}
			rowCodes[first+i] = converted[code]
		}
	})
	return nil
}

type converter struct {
	to      query.Type
	values  dense.Dictionary
	walkers walkers
	base64  []byte
	spelled []byte
}

func (c *converter) entry(from origin, stored *dense.Vector, entry int) uint32 {
	value := jsontext.Value{Kind: from.key.Kind}
	switch {
	case from.extract != nil:
		var found bool
		if value, found = from.extract(&c.walkers, stored.Text.At(entry)); !found {
			return notHere
		}
	case value.Kind.IsFixed():
		value.Word = stored.Words[entry]
	case value.Kind == schema.Bytes:
		c.base64 = base64.StdEncoding.AppendEncode(c.base64[:0], stored.Text.At(entry))
		value.Text = c.base64
	default:
		value.Text = stored.Text.At(entry)
	}
	if c.to == query.Text {
		var ok bool
		if c.spelled, ok = appendText(c.spelled[:0], value); ok {
			return c.values.Text(c.spelled)
		}
	} else if word, ok := wordOf(value, c.to); ok && from.extract == nil {
		// The writer has already made a dictionary of a stored column whose values repeat.
		return c.values.AppendWord(word)
	} else if ok {
		return c.values.Word(word)
	}
	return 0
}

func wordOf(value jsontext.Value, to query.Type) (int64, bool) {
	switch {
	case value.Kind == schema.String:
		return parseWord(value.Text, to)
	case value.Kind == schema.Int && to == query.Float:
		return dense.Word(float64(value.Word)), true
	}
	return value.Word, query.TypeOf(value.Kind) == to
}

func parseWord(text []byte, to query.Type) (int64, bool) {
	switch {
	case to == query.Bool && string(text) == "true":
		return 1, true
	case to == query.Bool:
		return 0, string(text) == "false"
	// Go's parsers take more than decimal numbers, and allocate an error for the rest.
	case to == query.Int && len(bytes.Trim(text, "+-0123456789")) == 0:
		n, err := strconv.ParseInt(string(text), 10, 64)
		return n, err == nil
	case to == query.Float && len(bytes.Trim(text, "+-0123456789.eE")) == 0:
		f, err := strconv.ParseFloat(string(text), 64)
		return dense.Word(f), err == nil
	}
	return 0, false
}
