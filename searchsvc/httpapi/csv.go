package httpapi

import (
	"bytes"
	"strconv"

	"github.com/openwit/openwit/searchsvc/duck"
	"github.com/openwit/openwit/searchsvc/engine"
)

// csvFormat writes a line of names and a line for each row, quoted as RFC 4180 has it.
type csvFormat struct {
	out *reply
	// exactText leaves as it is the text that a spreadsheet would run as a formula.
	exactText bool
	cell      []byte
}

func (f *csvFormat) encode(result *engine.Result) error { return result.Rows(f) }

func (f *csvFormat) Columns(columns []duck.Column) error {
	for _, column := range columns {
		f.out.text = append(f.appendCell(f.out.text, []byte(column.Name)), ',')
	}
	f.out.text[len(f.out.text)-1] = '\n'
	return nil
}

func (f *csvFormat) Row(vectors []duck.Vector, row int) error {
	text := f.out.text
	for i := range vectors {
		// A NULL is no text, but a line of no text is not a row to most readers.
		switch vector := &vectors[i]; {
		case vector.IsNull(row) && len(vectors) == 1:
			text = append(text, `""`...)
		case vector.IsNull(row):
		case vector.IsNumber():
			text = vector.AppendText(text, row)
		default:
			f.cell = vector.AppendText(f.cell[:0], row)
			text = f.appendCell(text, f.cell)
		}
		text = append(text, ',')
	}
	text[len(text)-1] = '\n'
	f.out.text = text
	return f.out.check()
}

// needsQuotes marks the semicolon and tab as well, by which spreadsheets split cells in some locales.
var needsQuotes = [256]bool{',': true, '"': true, '\n': true, '\r': true, ';': true, '\t': true}

func (f *csvFormat) appendCell(dst, cell []byte) []byte {
	guarded := !f.exactText && isFormula(cell)
	quoted := len(cell) == 0
	for i := 0; i < len(cell) && !quoted; i++ {
		quoted = needsQuotes[cell[i]]
	}
	if quoted {
		dst = append(dst, '"')
	}
	if guarded {
		dst = append(dst, '\'')
	}
	if !quoted {
		return append(dst, cell...)
	}
	for {
		quote := bytes.IndexByte(cell, '"')
		if quote < 0 {
			return append(append(dst, cell...), '"')
		}
		dst, cell = append(append(dst, cell[:quote+1]...), '"'), cell[quote+1:]
	}
}

// isFormula reports whether a spreadsheet would evaluate the text. One that spells a signed number
// is only that number to it.
func isFormula(cell []byte) bool {
	for len(cell) > 0 && cell[0] <= ' ' {
		cell = cell[1:]
	}
	if len(cell) == 0 {
		return false
	}
	switch cell[0] {
	case '=', '@':
		return true
	case '+', '-':
		if len(bytes.TrimLeft(cell, "0123456789+-.eE")) > 0 {
			return true
		}
		_, err := strconv.ParseFloat(string(cell), 64)
		return err != nil
	}
	return false
}
