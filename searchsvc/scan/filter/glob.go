package filter

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/openwit/openwit/internal/fulltext"
)

// glob is a pattern of literals with anything between them, as most LIKE patterns are.
type glob struct {
	// parts are lower-case ASCII if foldCase is set.
	parts          [][]byte
	atStart, atEnd bool
	foldCase       bool
}

func parseGlob(tree *syntax.Regexp) (glob, bool) {
	nodes := []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		nodes = tree.Sub
	}
	var g glob
	var exactCase bool
	for i, node := range nodes {
		afterLiteral := i > 0 && nodes[i-1].Op == syntax.OpLiteral
		switch {
		case node.Op == syntax.OpBeginText && i == 0:
			g.atStart = len(nodes) > 1 && nodes[1].Op == syntax.OpLiteral
		case node.Op == syntax.OpEndText && i == len(nodes)-1:
			g.atEnd = afterLiteral
		case node.Op == syntax.OpStar && node.Sub[0].Op == syntax.OpAnyChar:
		case node.Op == syntax.OpLiteral && !afterLiteral:
			text := string(node.Rune)
			if node.Flags&syntax.FoldCase == 0 {
				exactCase = true
			} else if g.foldCase = true; isASCII([]byte(text)) {
				text = strings.ToLower(text)
			} else {
				return g, false
			}
			g.parts = append(g.parts, []byte(text))
		default:
			return g, false
		}
	}
	return g, len(g.parts) > 0 && exactCase != g.foldCase
}

func (g glob) onlyContains() bool { return len(g.parts) == 1 && !g.atStart && !g.atEnd }

// matcher returns a test for one goroutine. It leaves case outside ASCII to the expression.
func (g glob) matcher(whole *regexp.Regexp) func(text []byte) bool {
	if !g.foldCase {
		return g.matches
	}
	var lower []byte
	return func(text []byte) bool {
		var ascii bool
		if lower, ascii = fulltext.FoldText(lower[:0], text); ascii {
			return g.matches(lower)
		}
		return whole.Match(text)
	}
}

func (g glob) matches(text []byte) bool {
	for i, part := range g.parts {
		anchored := g.atStart && i == 0
		if g.atEnd && i == len(g.parts)-1 {
			return bytes.HasSuffix(text, part) && (!anchored || len(text) == len(part))
		}
		at := bytes.Index(text, part)
		if at < 0 || anchored && at > 0 {
			return false
		}
		text = text[at+len(part):]
	}
	return true
}

func isASCII(text []byte) bool {
	_, ascii := fulltext.FoldText(nil, text)
	return ascii
}
