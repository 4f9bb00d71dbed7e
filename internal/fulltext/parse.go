package fulltext

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

// The limits on a query. A list of a thousand ids fits.
const (
	maxQueryBytes = 64 << 10
	maxTerms      = 2048
	maxDepth      = 64
	maxDistance   = 2
)

var (
	errNoWord        = errors.New("full-text query has no word in it: a word is letters or digits; use contains() or LIKE to find punctuation")
	errUnclosedQuote = errors.New("this quote is never closed")
	errFuzzyPhrase   = errors.New("~ applies to one word, without quotes")
)

func errorAt(text string, offset int, problem string) error {
	return fmt.Errorf("full-text query, at character %d: %s", utf8.RuneCountInString(text[:offset])+1, problem)
}

// Parse reads a query. Its errors are meant for whoever typed it.
func Parse(text string) (*Query, error) {
	if len(text) > maxQueryBytes {
		return nil, fmt.Errorf("full-text query is %d bytes long; the limit is %d", len(text), maxQueryBytes)
	}
	tokens, err := lex(text)
	if err != nil {
		return nil, err
	}
	if tokens[0].symbol == endSymbol {
		return nil, errNoWord
	}
	p := parser{text: text, tokens: tokens, places: map[string]int{}}
	root, err := p.anyOf(0)
	if err != nil {
		return nil, err
	}
	if p.peek() != endSymbol {
		return nil, p.errorHere("this bracket closes nothing; put the text in quotes to search for it as it is")
	}
	return &Query{root: root, terms: p.terms}, nil
}

type parser struct {
	text   string
	tokens []token // those not yet taken
	terms  []*Term
	places map[string]int // of each term in terms, by its text
}

func (p *parser) peek() symbol { return p.tokens[0].symbol }

func (p *parser) accept(s symbol) bool {
	if p.peek() != s {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *parser) errorHere(problem string) error { return errorAt(p.text, p.tokens[0].at, problem) }

func (p *parser) anyOf(depth int) (node, error) {
	return list(or, func() (node, error) { return p.allOf(depth) }, func() bool { return p.accept(orSymbol) })
}

func (p *parser) allOf(depth int) (node, error) {
	return list(and, func() (node, error) { return p.negation(depth) }, func() bool {
		next := p.peek()
		return next == termSymbol || next == notSymbol || next == openSymbol || p.accept(andSymbol)
	})
}

// list reads one operand, and then another for as long as there are more.
func list(op operator, operand func() (node, error), more func() bool) (node, error) {
	var operands []node
	for ok := true; ok; ok = more() {
		n, err := operand()
		if err != nil {
			return node{}, err
		}
		operands = append(operands, n)
	}
	if len(operands) == 1 {
		return operands[0], nil
	}
	return node{operator: op, operands: operands}, nil
}

func (p *parser) negation(depth int) (node, error) {
	negated := false
	for p.accept(notSymbol) {
		negated = !negated
	}
	n, err := p.operand(depth)
	switch {
	case err != nil || !negated:
		return n, err
	case n.operator == not:
		return n.operands[0], nil
	}
	return node{operator: not, operands: []node{n}}, nil
}

func (p *parser) operand(depth int) (node, error) {
	first := p.tokens[0]
	switch {
	case p.accept(termSymbol):
		return p.leaf(first.term)
	case !p.accept(openSymbol):
		return node{}, p.errorHere("a word is missing; to search for AND, OR or NOT themselves, write them in lower case")
	case depth == maxDepth:
		return node{}, errorAt(p.text, first.at, fmt.Sprintf("brackets are nested more than %d deep", maxDepth))
	}
	n, err := p.anyOf(depth + 1)
	if err == nil && !p.accept(closeSymbol) {
		err = errorAt(p.text, first.at, "this bracket is never closed; put the text in quotes to search for it as it is")
	}
	return n, err
}

func (p *parser) leaf(t *Term) (node, error) {
	place, known := p.places[t.text]
	if !known {
		if place = len(p.terms); place == maxTerms {
			return node{}, fmt.Errorf("full-text query has more than %d different terms", maxTerms)
		}
		p.places[t.text] = place
		p.terms = append(p.terms, t)
	}
	return node{operator: leaf, term: place}, nil
}
