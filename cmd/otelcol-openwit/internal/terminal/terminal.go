// Package terminal makes untrusted text safe to print.
package terminal

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Unsafe reports whether a terminal would obey r instead of showing it: control characters,
// line separators, and the marks that reorder text.
func Unsafe(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Escape spells a character as JSON would.
func Escape(r rune) string {
	switch r {
	case '\n':
		return `\n`
	case '\r':
		return `\r`
	case '\t':
		return `\t`
	default:
		return fmt.Sprintf(`\u%04x`, r)
	}
}

// Line returns text with every unsafe character escaped, so that it stays on one line.
func Line(text string) string {
	var line strings.Builder
	for _, r := range text {
		if Unsafe(r) {
			line.WriteString(Escape(r))
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}

// Lines is Line for text whose line feeds are meant.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// Width returns how many cells a safe line takes.
func Width(line string) int {
	cells := 0
	for _, r := range line {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}
