package restore

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata"
)

// maxDepth lies above any nesting that is stored, and keeps damaged text from filling the stack.
const maxDepth = 256

// parser reads the JSON text of one cell.
type parser struct {
	*reader
	decoder *json.Decoder
	// marks lists the offsets at which those strings end that stand for something else.
	marks struct {
		Bytes   []int64 `json:"bytes"`
		Doubles []int64 `json:"doubles"`
	}
}

func (r *reader) parse(c *cell, into pcommon.Value) {
	p := parser{reader: r, decoder: json.NewDecoder(strings.NewReader(c.text))}
	p.decoder.UseNumber()
	if c.exact != "" {
		r.fail(json.Unmarshal([]byte(c.exact), &p.marks))
	}
	if err := p.value(into, 0); err != nil {
		r.fail(fmt.Errorf("read the JSON of %s: %w", c.Key, err))
	}
}

func (p *parser) value(into pcommon.Value, depth int) error {
	if depth > maxDepth {
		return errors.New("it is nested too deep")
	}
	token, err := p.decoder.Token()
	switch token := token.(type) {
	case bool:
		into.SetBool(token)
	case string:
		p.string(token, into)
	case json.Number:
		if strings.ContainsAny(token.String(), ".eE") {
			into.SetDouble(p.parseDouble(token.String()))
			break
		}
		number, err := token.Int64()
		into.SetInt(number)
		return err
	case json.Delim:
		if token == '{' {
			return p.object(into.SetEmptyMap(), depth)
		}
		return p.array(into.SetEmptySlice(), depth)
	}
	return err
}

func (p *parser) string(text string, into pcommon.Value) {
	end := p.decoder.InputOffset()
	if _, marked := slices.BinarySearch(p.marks.Bytes, end); marked {
		into.SetEmptyBytes().FromRaw(p.base64(text))
	} else if _, marked := slices.BinarySearch(p.marks.Doubles, end); marked {
		into.SetDouble(p.parseDouble(text))
	} else {
		into.SetStr(text)
	}
}

func (p *parser) object(into pcommon.Map, depth int) error {
	var members xpdata.MapBuilder
	for p.decoder.More() {
		token, err := p.decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string) // The decoder allows nothing else here.
		if err := p.value(members.AppendEmpty(key), depth+1); err != nil {
			return err
		}
	}
	members.UnsafeIntoMap(into)
	_, err := p.decoder.Token()
	return err
}

func (p *parser) array(into pcommon.Slice, depth int) error {
	for p.decoder.More() {
		if err := p.value(into.AppendEmpty(), depth+1); err != nil {
			return err
		}
	}
	_, err := p.decoder.Token()
	return err
}
