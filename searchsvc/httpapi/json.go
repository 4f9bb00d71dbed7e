package httpapi

import (
	"encoding/json"
	"strconv"

	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/searchsvc/duck"
	"github.com/openwit/openwit/searchsvc/engine"
)

// jsonFormat writes one document of columns, rows and stats.
type jsonFormat struct {
	out     *reply
	hasRows bool
}

func (f *jsonFormat) encode(result *engine.Result) error {
	if err := result.Rows(f); err != nil {
		return err
	}
	stats, err := json.Marshal(result.Stats())
	f.out.text = append(append(append(f.out.text, `],"stats":`...), stats...), "}\n"...)
	return err
}

func (f *jsonFormat) Columns(columns []duck.Column) error {
	text := f.out.text
	text = append(text, `{"columns":[`...)
	for i, column := range columns {
		if i > 0 {
			text = append(text, ',')
		}
		text = jsontext.AppendString(append(text, `{"name":`...), column.Name)
		text = append(jsontext.AppendString(append(text, `,"type":`...), column.Type), '}')
	}
	text = append(text, `],"rows":[`...)
	f.out.text = text
	return nil
}

func (f *jsonFormat) Row(vectors []duck.Vector, row int) error {
	text := f.out.text
	if f.hasRows {
		text = append(text, ',')
	}
	text = append(text, '[')
	for i := range vectors {
		text = append(vectors[i].AppendJSON(text, row), ',')
	}
	text[len(text)-1] = ']'
	f.out.text, f.hasRows = text, true
	return f.out.check()
}

// ndjsonFormat writes an object on a line for each row.
type ndjsonFormat struct {
	out *reply
	// keys holds, for each column, all that comes between the value before and its own.
	keys [][]byte
}

func (f *ndjsonFormat) encode(result *engine.Result) error { return result.Rows(f) }

func (f *ndjsonFormat) Columns(columns []duck.Column) error {
	lead := byte('{')
	for _, name := range distinctNames(columns) {
		f.keys = append(f.keys, append(jsontext.AppendString([]byte{lead}, name), ':'))
		lead = ','
	}
	return nil
}

// distinctNames numbers a name's repeats, as a reader keeps only one of an object's equal keys.
func distinctNames(columns []duck.Column) []string {
	names, taken, repeats := make([]string, len(columns)), map[string]bool{}, map[string]int{}
	for _, column := range columns {
		taken[column.Name] = true
	}
	for i, column := range columns {
		name := column.Name
		n, repeated := repeats[name]
		for repeated && taken[name] {
			n++
			name = column.Name + "_" + strconv.Itoa(n)
		}
		names[i], taken[name], repeats[column.Name] = name, true, n
	}
	return names
}

func (f *ndjsonFormat) Row(vectors []duck.Vector, row int) error {
	text := f.out.text
	for i := range vectors {
		text = vectors[i].AppendJSON(append(text, f.keys[i]...), row)
	}
	text = append(text, "}\n"...)
	f.out.text = text
	return f.out.check()
}
