package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Nesting is how deeply brackets and CASE nest in a text, outside its quotes and comments.
func Nesting(sql string) int {
	depth, deepest := 0, 0
	for at := 0; at < len(sql); {
		end := tokenEnd(sql, at)
		switch token := sql[at:end]; {
		case token == "(" || token == "[" || token == "{" || strings.EqualFold(token, "CASE"):
			depth++
			deepest = max(deepest, depth)
		case token == ")" || token == "]" || token == "}" || strings.EqualFold(token, "END"):
			depth = max(depth-1, 0)
		}
		at = end
	}
	return deepest
}

// BlankKeyword puts spaces in the place of a text's first word, if that is the keyword.
func BlankKeyword(sql, keyword string) (string, bool) {
	for at := 0; at < len(sql); {
		end := tokenEnd(sql, at)
		token := sql[at:end]
		if strings.EqualFold(token, keyword) {
			return sql[:at] + strings.Repeat(" ", len(token)) + sql[end:], true
		}
		if strings.TrimSpace(token) != "" && !strings.HasPrefix(token, "--") && !strings.HasPrefix(token, "/*") {
			break
		}
		at = end
	}
	return sql, false
}

// Where words a position for an error's message, or gives "" for one that is not in the text.
func Where(sql string, position int) string {
	if position < 0 || position > len(sql) {
		return ""
	}
	before := sql[:position]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf(" (line %d, column %d)", strings.Count(before, "\n")+1, utf8.RuneCountInString(line)+1)
}

// tokenEnd finds the end of the word, quotation, comment or single byte that begins at a position.
func tokenEnd(sql string, at int) int {
	rest := sql[at:]
	past := func(from int, closer string) int {
		if i := strings.Index(rest[from:], closer); i >= 0 {
			return at + from + i + len(closer)
		}
		return len(sql)
	}
	switch {
	case rest[0] == '\'' || rest[0] == '"':
		return past(1, rest[:1])
	case strings.HasPrefix(rest, "e'") || strings.HasPrefix(rest, "E'"):
		return at + escapedLength(rest)
	case strings.HasPrefix(rest, "--"):
		if i := strings.IndexAny(rest, "\r\n"); i >= 0 {
			return at + i
		}
		return len(sql)
	case strings.HasPrefix(rest, "/*"):
		return past(2, "*/")
	case rest[0] == '$':
		if tag := 1 + wordLength(rest[1:]); tag < len(rest) && rest[tag] == '$' {
			return past(tag+1, rest[:tag+1])
		}
	}
	return at + max(wordLength(rest), 1)
}

func escapedLength(text string) int {
	for i := len("e'"); i < len(text); i++ {
		switch {
		case text[i] == '\\' || strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == '\'':
			return i + 1
		}
	}
	return len(text)
}

func wordLength(text string) int {
	for i := range len(text) {
		if c := text[i]; c != '_' && c < utf8.RuneSelf && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			return i
		}
	}
	return len(text)
}
