package fulltext

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type symbol uint8

const (
	endSymbol symbol = iota
	termSymbol
	notSymbol
	andSymbol
	orSymbol
	openSymbol
	closeSymbol
)

type token struct {
	symbol symbol
	at     int // byte offset in the query
	term   *Term
}

// lexer tells syntax from pasted text: a character is syntax only where it could be nothing else.
type lexer struct {
	text   string
	at     int
	tokens []token
	// pasted counts the brackets that were opened inside text, as in "f(a, b)", and are still open.
	pasted int
}

func lex(text string) ([]token, error) {
	l := lexer{text: text}
	for {
		rest := strings.TrimLeftFunc(text[l.at:], unicode.IsSpace)
		l.at = len(text) - len(rest)
		if rest == "" {
			return append(l.tokens, token{symbol: endSymbol, at: l.at}), nil
		}
		if err := l.next(rest); err != nil {
			return nil, err
		}
	}
}

func (l *lexer) emit(s symbol, length int) {
	l.tokens = append(l.tokens, token{symbol: s, at: l.at})
	l.at += length
}

func (l *lexer) next(rest string) error {
	switch {
	case opensGroup(rest):
		l.emit(openSymbol, 1)
	case rest[0] == ')' && l.pasted == 0:
		l.emit(closeSymbol, 1)
	case startsWithKeyword(rest, "AND"):
		l.emit(andSymbol, len("AND"))
	case startsWithKeyword(rest, "OR"):
		l.emit(orSymbol, len("OR"))
	case startsWithKeyword(rest, "NOT"):
		l.emit(notSymbol, len("NOT"))
	case rest[0] == '-' && opensGroup(rest[1:]):
		l.emit(notSymbol, 1)
	default:
		return l.term(rest)
	}
	return nil
}

func opensGroup(text string) bool {
	return strings.HasPrefix(text, "(") && !strings.HasPrefix(text, "()")
}

func startsWithKeyword(text, keyword string) bool {
	rest, found := strings.CutPrefix(text, keyword)
	return found && (atBoundary(rest) || opensGroup(rest) || rest[0] == '"')
}

// atBoundary reports whether a term may end where rest begins.
func atBoundary(rest string) bool {
	r, _ := utf8.DecodeRuneInString(rest)
	return rest == "" || r == ')' || unicode.IsSpace(r)
}

func (l *lexer) term(rest string) error {
	start := l.at
	second, _ := utf8.DecodeRuneInString(rest[1:])
	negated := rest[0] == '-' && (unicode.IsLetter(second) || second == '"' || second == '/')
	if negated {
		l.at++
	}
	term, err := l.readTerm()
	if err != nil {
		return errorAt(l.text, start, err.Error())
	}
	if term == nil { // punctuation alone asks for nothing
		return nil
	}
	if negated {
		l.tokens = append(l.tokens, token{symbol: notSymbol, at: start})
	}
	l.tokens = append(l.tokens, token{symbol: termSymbol, at: start, term: term})
	return nil
}

func (l *lexer) readTerm() (*Term, error) {
	rest := l.text[l.at:]
	if source, found := leadingRegexp(rest); found {
		l.at += len(source) + len("//")
		return regexpTerm(source)
	}
	quoted := 0
	if rest[0] == '"' {
		if quoted = closingDelimiter(rest) + 1; quoted == 0 {
			return nil, errUnclosedQuote
		}
	}
	length := quoted + l.bareLength(rest[quoted:])
	l.at += length
	return textTerm(rest[:length], quoted)
}

// closingDelimiter finds the next unescaped copy of the first byte of text, or returns -1.
func closingDelimiter(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case text[0]:
			return i
		case '\\':
			i++
		}
	}
	return -1
}

// leadingRegexp tells /a.*b/ from a path: a path has more slashes, or no special character.
func leadingRegexp(text string) (source string, found bool) {
	if text[0] != '/' {
		return "", false
	}
	end := closingDelimiter(text)
	if end < 0 || !atBoundary(text[end+1:]) {
		return "", false
	}
	source = text[1:end]
	return source, strings.ContainsAny(source, `\.+*?()|[]{}^$`) && !strings.ContainsFunc(source, unicode.IsSpace)
}

// bareLength measures text up to a space, or a bracket that closes a group.
func (l *lexer) bareLength(text string) int {
	for i, r := range text {
		switch {
		case unicode.IsSpace(r), r == ')' && l.pasted == 0:
			return i
		case r == '(' && (i == 0 || text[i-1] != Escape):
			l.pasted++
		case r == ')':
			l.pasted--
		}
	}
	return len(text)
}

// textTerm reads a run of text whose first bytes, so many, were in quotes. It returns nil if there
// is no word in it.
func textTerm(text string, quoted int) (*Term, error) {
	words := Words(text)
	if len(words) == 0 {
		return nil, nil
	}
	if stem, found := strings.CutSuffix(text, "*"); found && (len(stem) == quoted || endsInWord(stem)) {
		return phraseTerm(Prefix, words), nil
	}
	tilde := strings.LastIndexByte(text, '~')
	if tilde < quoted {
		return phraseTerm(Phrase, words), nil
	}
	distance, err := strconv.ParseUint(text[tilde+1:], 10, 8)
	switch counted := err == nil; {
	case counted && quoted > 0 && tilde == quoted:
		return nil, errFuzzyPhrase
	case !counted || len(words) != 2 || !endsInWord(text[:tilde]):
		return phraseTerm(Phrase, words), nil
	case distance > maxDistance:
		return nil, fmt.Errorf("a fuzzy word allows at most %d edits; put the text in quotes to search for it as it is", maxDistance)
	}
	return fuzzyTerm(words[0], int(distance)), nil
}

func endsInWord(text string) bool {
	raw, last := []byte(text), -1
	for start, end := NextWord(raw, 0); start < end; start, end = NextWord(raw, end) {
		last = end
	}
	return last == len(raw)
}
