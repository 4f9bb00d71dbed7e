// Package pattern turns SQL's text predicates into Go regular expressions with exactly their
// meaning. Every function gives nil where it cannot promise that.
package pattern

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Folding says how case is treated.
type Folding uint8

// The foldings.
const (
	// Exact compares the text as it is.
	Exact Folding = iota
	// LowerText compares lower(text) with the pattern as it is.
	LowerText
	// LowerBoth compares lower(text) with lower(pattern), which is what ILIKE does.
	LowerBoth
	// Simple ignores case as (?i) does. It agrees with the two above on any text that has none of
	// the pattern's Exceptions.
	Simple
)

func (f Folding) flags() string {
	if f == Simple {
		return "(?i)"
	}
	return ""
}

// NoEscape is the escape character of a LIKE that has none.
const NoEscape rune = -1

// Like translates a LIKE pattern.
func Like(like string, escape rune, folding Folding) *regexp.Regexp {
	if folding == LowerBoth && unicode.IsLetter(escape) {
		return nil
	}
	var body []byte
	// A % is written only once something follows it, so that those at either end become no anchor.
	start, open, escaped := "^", false, false
	for _, r := range like {
		switch {
		case !escaped && r == escape:
			escaped = true
			continue
		case !escaped && r == '%':
			if open = true; len(body) == 0 {
				start = ""
			}
			continue
		case open && len(body) > 0:
			body = append(body, "(?s:.*)"...)
		}
		if !escaped && r == '_' {
			body = append(body, "(?s:.)"...)
		} else if body = appendRune(body, r, folding); body == nil {
			return nil
		}
		open, escaped = false, false
	}
	if escaped {
		return nil
	}
	if !open {
		body = append(body, '$')
	}
	return compile(folding.flags() + start + string(body))
}

// Literal matches a text anywhere, or only at the start, the end or both.
func Literal(text string, atStart, atEnd bool, folding Folding) *regexp.Regexp {
	var body []byte
	if atStart {
		body = append(body, '^')
	}
	for _, r := range text {
		if body = appendRune(body, r, folding); body == nil {
			return nil
		}
	}
	if atEnd {
		body = append(body, '$')
	}
	return compile(folding.flags() + string(body))
}

// Regexp translates the pattern and options of regexp_matches, or of regexp_full_match if whole.
func Regexp(expression, options string, whole bool) *regexp.Regexp {
	// RE2 finds \B between the bytes of one character, and has its own edition of Unicode's
	// classes. An open \Q would swallow what is added below.
	for _, differs := range []string{`\B`, `\p`, `\P`, `\Q`} {
		if strings.Contains(expression, differs) {
			return nil
		}
	}
	if compile(expression) == nil {
		return nil
	}
	if whole {
		expression = "^(?:" + expression + ")$"
	}
	switch options {
	case "", "c":
		return compile(expression)
	case "i", "s", "is", "si":
		return compile("(?" + options + ")" + expression)
	}
	return nil
}

// appendRune matches one character of a pattern. With folding that is every character whose lower
// case is it, which (?i) is not: that takes ſ for s, and not İ for i.
func appendRune(dst []byte, r rune, folding Folding) []byte {
	if folding == Simple {
		r = unicode.ToLower(r)
	}
	if folding == Exact || folding == Simple || r < utf8.RuneSelf && !unicode.IsLetter(r) {
		return append(dst, regexp.QuoteMeta(string(r))...)
	}
	lower := unicode.ToLower(r)
	if !settledCase(r) || !settledCase(lower) || folding == LowerText && lower != r {
		return nil
	}
	dst = utf8.AppendRune(append(dst, '['), lower)
	for other := unicode.SimpleFold(lower); other != lower; other = unicode.SimpleFold(other) {
		if unicode.ToLower(other) == lower {
			dst = utf8.AppendRune(dst, other)
		}
	}
	if lower == 'i' {
		dst = utf8.AppendRune(dst, 'İ')
	}
	return append(dst, ']')
}

// Exceptions lists the characters that match a letter of a pattern either by their lower case or by
// (?i), but not by both.
func Exceptions(pattern string) []rune {
	var exceptions []rune
	for _, r := range pattern {
		lower := unicode.ToLower(r)
		for other := unicode.SimpleFold(lower); other != lower; other = unicode.SimpleFold(other) {
			if unicode.ToLower(other) != lower {
				exceptions = append(exceptions, other)
			}
		}
		if lower == 'i' {
			exceptions = append(exceptions, 'İ')
		}
	}
	slices.Sort(exceptions)
	return slices.Compact(exceptions)
}

// settledCase is false for characters whose case may differ between Go's edition of Unicode and
// DuckDB's: those unknown to Go, and the Latin extensions, which still gain capitals.
func settledCase(r rune) bool {
	return unicode.IsGraphic(r) && (r < 0x180 || r > 0x2af) && (r < 0xa720 || r > 0xa7ff)
}

func compile(expression string) *regexp.Regexp {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil
	}
	return compiled
}
