package fulltext

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// Kind says how a Term matches.
type Kind uint8

// The kinds of term.
const (
	// Phrase is one or more words in a row.
	Phrase Kind = iota
	// Prefix is a Phrase whose last word need only begin a word of the text.
	Prefix
	// Fuzzy is one word, give or take Distance edits.
	Fuzzy
	// Regexp is any word that Pattern matches whole.
	Regexp
)

// Term is a leaf of a query. It never changes.
type Term struct {
	Kind Kind
	// Words holds folded words; a Regexp has none.
	Words    []string
	Distance int
	Pattern  *syntax.Regexp

	text string // as Query.String shows it
	// clue is in the folded form of every text that matches.
	clue []byte
	// spaced is a Phrase or Prefix as it shows among words that each have a space on both sides.
	spaced  []byte
	letters []rune // of a Fuzzy
	whole   *regexp.Regexp
}

func phraseTerm(kind Kind, words []string) *Term {
	t := &Term{Kind: kind, Words: words, text: strings.Join(words, " ")}
	t.spaced = []byte(" " + t.text)
	for _, word := range words {
		if len(word) > len(t.clue) {
			t.clue = []byte(word)
		}
	}
	if len(words) > 1 {
		t.text = `"` + t.text + `"`
	}
	if kind == Prefix {
		t.text += "*"
	} else {
		t.spaced = append(t.spaced, ' ')
	}
	return t
}

func fuzzyTerm(word string, distance int) *Term {
	return &Term{
		Kind: Fuzzy, Words: []string{word}, Distance: distance,
		text: fmt.Sprintf("%s~%d", word, distance), letters: []rune(word),
	}
}

func regexpTerm(source string) (*Term, error) {
	pattern, err := syntax.Parse(source, syntax.Perl|syntax.FoldCase)
	if err != nil {
		return nil, err
	}
	whole, err := regexp.Compile(`^(?i:` + source + `)$`)
	if err != nil {
		return nil, err
	}
	return &Term{Kind: Regexp, Pattern: pattern, text: "/" + source + "/", clue: requiredLiteral(pattern), whole: whole}, nil
}

// requiredLiteral finds a long piece of folded text that every match holds.
func requiredLiteral(re *syntax.Regexp) (longest []byte) {
	switch re.Op {
	case syntax.OpLiteral:
		return AppendFolded(nil, []byte(string(re.Rune)))
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			if literal := requiredLiteral(sub); len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}

// Clues lists what the folded form of every matching text holds, the longest first.
func (t *Term) Clues() []string {
	if t.spaced != nil {
		return slices.SortedFunc(slices.Values(t.Words), func(a, b string) int { return len(b) - len(a) })
	}
	if len(t.clue) == 0 {
		return nil
	}
	return []string{string(t.clue)}
}

// MatchesWord reports whether a Fuzzy or Regexp term matches one folded word.
func (t *Term) MatchesWord(word []byte) bool {
	if t.Kind == Fuzzy {
		return len(word) >= len(t.letters)-t.Distance && withinEdits(t.letters, word, t.Distance)
	}
	return bytes.Contains(word, t.clue) && t.whole.Match(word)
}

// withinEdits reports whether so many insertions, deletions, replacements and swaps of neighbours
// can turn want into word. With at most two edits, trying each beats filling in a table.
func withinEdits(want []rune, word []byte, edits int) bool {
	for len(want) > 0 && len(word) > 0 {
		r, size := utf8.DecodeRune(word)
		rest := word[size:]
		if r == want[0] {
			want, word = want[1:], rest
			continue
		}
		if edits == 0 {
			return false
		}
		if next, size := utf8.DecodeRune(rest); len(want) > 1 && r == want[1] && next == want[0] &&
			withinEdits(want[2:], rest[size:], edits-1) {
			return true
		}
		return withinEdits(want[1:], rest, edits-1) || withinEdits(want[1:], word, edits-1) || withinEdits(want, rest, edits-1)
	}
	return len(want)+utf8.RuneCount(word) <= edits
}
