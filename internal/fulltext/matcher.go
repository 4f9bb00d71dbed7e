package fulltext

import "bytes"

// Matcher tests rows against a query. It reuses its buffers, so each goroutine needs its own.
type Matcher struct {
	query  *Query
	found  []bool // by term, in the current row
	folded []byte // the current field
	words  []byte // its folded words, each between spaces; empty until a term needs them
}

// Matcher returns a new matcher for the query.
func (q *Query) Matcher() *Matcher {
	return &Matcher{query: q, found: make([]bool, len(q.terms))}
}

// Matches reports whether a row of one field matches.
func (m *Matcher) Matches(text []byte) bool {
	m.Reset()
	m.Add(text)
	return m.Result()
}

// Reset begins a row.
func (m *Matcher) Reset() { clear(m.found) }

// Result reports whether the fields added since Reset match together.
func (m *Matcher) Result() bool { return m.query.root.holds(m.found) }

// Add takes one field of the row. A phrase must lie within one field.
func (m *Matcher) Add(text []byte) {
	var ascii bool
	m.folded, ascii = FoldText(m.folded[:0], text)
	m.words = m.words[:0]
	for i, t := range m.query.terms {
		if m.found[i] {
			continue
		}
		at := bytes.Index(m.folded, t.clue)
		switch {
		case at < 0:
		case ascii && t.spaced != nil && len(t.Words) == 1 && bytes.IndexByte(text, Escape) < 0:
			m.found[i] = hasPlainWord(m.folded, at, t)
		default:
			m.found[i] = m.hasTerm(text, t)
		}
	}
}

// hasPlainWord looks for a term of one word, whose letters first occur at the given place, in
// folded ASCII without colour codes. There, the neighbouring bytes tell where a word ends.
func hasPlainWord(text []byte, at int, t *Term) bool {
	for {
		end := at + len(t.clue)
		if (at == 0 || !IsASCIIWordByte(text[at-1])) &&
			(t.Kind == Prefix || end == len(text) || !IsASCIIWordByte(text[end])) {
			return true
		}
		next := bytes.Index(text[end:], t.clue)
		if next < 0 {
			return false
		}
		at = end + next
	}
}

func (m *Matcher) hasTerm(text []byte, t *Term) bool {
	if len(m.words) == 0 {
		m.words = append(m.words, ' ')
		for start, end := NextWord(text, 0); start < end; start, end = NextWord(text, end) {
			m.words = append(AppendFolded(m.words, text[start:end]), ' ')
		}
	}
	if t.spaced != nil {
		return bytes.Contains(m.words, t.spaced)
	}
	for rest := m.words[1:]; len(rest) > 0; {
		end := bytes.IndexByte(rest, ' ')
		if t.MatchesWord(rest[:end]) {
			return true
		}
		rest = rest[end+1:]
	}
	return false
}
