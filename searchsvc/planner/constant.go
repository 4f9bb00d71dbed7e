package planner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/planner/syntax"
	"github.com/openwit/openwit/searchsvc/query"
)

// maxRoundTrips bounds how many constants of one statement DuckDB is asked to work out.
const maxRoundTrips = 32

// value is a constant that is not NULL. An interval is its nanoseconds, and an integer past 64 bits
// is a Float.
type value struct {
	query.Literal
	// instant is the value of a date or a timestamp, which may lie outside the range of nanoseconds.
	instant time.Time
}

func (v *value) float() float64 {
	switch v.Type {
	case query.Int:
		return float64(v.Int)
	case query.Uint:
		return float64(uint64(v.Int))
	default:
		return v.Float
	}
}

func (p *planner) known(class signature.Class, form string, literal query.Literal) *term {
	return p.add(term{form: form, shape: of(class), value: &value{Literal: literal}})
}

func (p *planner) null() *term { return p.sql(of(signature.Null), "NULL") }

func (p *planner) boolean(truth bool) *term {
	literal := query.Literal{Type: query.Bool}
	if truth {
		literal.Int = 1
	}
	return p.known(signature.Bool, strconv.FormatBool(truth), literal)
}

func (p *planner) integer(n int64) *term { return p.numeral(strconv.FormatInt(n, 10)) }

func (p *planner) double(f float64) *term {
	form := "CAST('" + strconv.FormatFloat(f, 'g', -1, 64) + "' AS DOUBLE)"
	if math.IsInf(f, 1) {
		form = "CAST('inf' AS DOUBLE)"
	}
	return p.known(signature.Float, form, query.Literal{Type: query.Float, Float: f})
}

func (p *planner) quoted(text string) *term {
	return p.known(signature.Quoted, quoteText(text), query.Literal{Type: query.Text, Text: text})
}

func quoteText(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, hole) {
		return "(" + strings.ReplaceAll(quoted, hole, "' || chr(0) || '") + ")"
	}
	return quoted
}

// numeral reads a number as SQL or JSON writes it.
func (p *planner) numeral(text string) *term {
	text = strings.ReplaceAll(text, "_", "")
	f, err := strconv.ParseFloat(text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || !isDecimal(text) {
		fail("%q is not a number", text)
	}
	form := text
	if text[0] == '-' {
		form = "(" + text + ")"
	}
	if strings.ContainsAny(text, ".eE") {
		return p.known(signature.Float, form, query.Literal{Type: query.Float, Float: f})
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return p.known(signature.Int, form, query.Literal{Type: query.Int, Int: n})
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return p.known(signature.Int, form, query.Literal{Type: query.Uint, Int: int64(n)})
	}
	return p.known(signature.Int, form, query.Literal{Type: query.Float, Float: f})
}

func isDecimal(text string) bool { return strings.Trim(text, "+-0123456789.eE") == "" }

// spelledNumber gives the number that a string constant spells, or nil.
func (p *planner) spelledNumber(t *term) *term {
	if t.class != signature.Quoted || !isDecimal(t.value.Text) {
		return nil
	}
	if _, err := strconv.ParseFloat(t.value.Text, 64); err != nil {
		return nil
	}
	return p.numeral(t.value.Text)
}

func (p *planner) literal(literal syntax.Literal) *term {
	switch literal.Kind {
	case syntax.NullLiteral:
		return p.null()
	case syntax.BooleanLiteral:
		return p.boolean(literal.Text == "true")
	case syntax.IntegerLiteral, syntax.NumericLiteral:
		return p.numeral(literal.Text)
	case syntax.StringLiteral:
		return p.quoted(literal.Text)
	case syntax.HexLiteral:
		return p.sql(of(signature.Other), "x"+quoteText(literal.Text))
	case syntax.BitLiteral:
		return p.sql(of(signature.Any), "b"+quoteText(literal.Text))
	}
	fail("a constant of the kind %s is not supported", literal.Kind)
	return nil
}

func (p *planner) parameter(name string) *term {
	position, err := strconv.Atoi(name)
	if err != nil || position < 1 || position > len(p.params) {
		fail("there is no parameter $%s", name)
	}
	if !json.Valid(p.params[position-1]) {
		fail("the parameter $%s is not valid JSON", name)
	}
	return p.jsonConstant(p.params[position-1])
}

// jsonConstant reads valid JSON.
func (p *planner) jsonConstant(text json.RawMessage) *term {
	p.descend()
	defer p.ascend()
	decode := func(into any) {
		if err := json.Unmarshal(text, into); err != nil {
			fail("a parameter cannot be read: %v", err)
		}
	}
	switch text = bytes.TrimSpace(text); text[0] {
	case 'n':
		return p.null()
	case 't', 'f':
		return p.boolean(text[0] == 't')
	case '"':
		var decoded string
		decode(&decoded)
		return p.quoted(decoded)
	case '[':
		var members []json.RawMessage
		decode(&members)
		return p.list(mapped(members, p.jsonConstant))
	case '{':
		return p.sql(of(signature.JSON), "CAST("+hole+" AS JSON)", p.quoted(string(text)))
	}
	return p.numeral(string(text))
}

// fold works out a constant, if need be by asking DuckDB. It gives t where that cannot be done, and
// leaves any error to be raised when the query runs.
func (p *planner) fold(t *term) *term {
	foldable := t.class.IsNumber() || t.class == signature.Text || t.class == signature.Bool || t.class == signature.Nanos
	if t.value != nil || !t.constant() || !foldable {
		return t
	}
	if p.folded[t] == nil && len(p.folded) < maxRoundTrips {
		p.folded[t] = p.evaluate(t)
	}
	return cmp.Or(p.folded[t], t)
}

func (p *planner) evaluate(t *term) *term {
	asked := t
	if t.class == signature.Float {
		asked = p.sql(t.shape, "CAST("+hole+" AS DOUBLE)", t)
	}
	literals, err := p.parser.Constants(p.ctx, "SELECT "+(&writer{planner: p}).term(asked))
	if err != nil || len(literals) != 1 || classOf(literals[0].Type) != t.class {
		p.checkContext()
		return t
	}
	literal := literals[0]
	switch literal.Type {
	case query.Text:
		return p.quoted(literal.Text)
	case query.Bool:
		return p.boolean(literal.Int != 0)
	case query.Time:
		return p.instant(time.Unix(0, literal.Int), signature.Nanos)
	case query.Float:
		return p.double(literal.Float)
	case query.Uint:
		return p.numeral(strconv.FormatUint(uint64(literal.Int), 10))
	default:
		return p.integer(literal.Int)
	}
}

func (t *term) isBool(truth bool) bool {
	return t.class == signature.Bool && t.value != nil && t.value.Int != 0 == truth
}

// text gives the string that a term is known to be.
func (t *term) text() (string, bool) {
	if t.value == nil || !t.textual() {
		return "", false
	}
	return t.value.Text, true
}

// whole gives the integer that a number is known to be, if a double holds it exactly.
func (t *term) whole() (int64, bool) {
	if t.value == nil || !t.class.IsNumber() {
		return 0, false
	}
	f := t.value.float()
	return int64(f), f == math.Trunc(f) && math.Abs(f) < exactDoubles
}

// exactDoubles is the magnitude below which every integer is a double.
const exactDoubles = 1 << 53

// arithmetic gives the value of a call on small known integers, or nil.
func arithmetic(name string, args []*term) *value {
	var operands [2]int64
	if len(args) == 0 || len(args) > len(operands) {
		return nil
	}
	for i, arg := range args {
		n, ok := arg.whole()
		if !ok || n != int64(int32(n)) {
			return nil
		}
		operands[i] = n
	}
	if name == "trunc" && len(args) == 1 {
		return args[0].value
	}
	if len(args) != 2 || args[0].class != signature.Int || args[1].class != signature.Int {
		return nil
	}
	result := &value{Literal: query.Literal{Type: query.Int}}
	switch name {
	case "+":
		result.Int = operands[0] + operands[1]
	case "-":
		result.Int = operands[0] - operands[1]
	case "*":
		result.Int = operands[0] * operands[1]
	default:
		return nil
	}
	return result
}
