package index

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/fulltext"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
)

// corpus is some rows and their index. Its searches check the answer against every row.
type corpus struct {
	testing.TB
	bodies []string
	text   *Text
	bytes  int
}

func newCorpus(t testing.TB, bodies ...string) corpus {
	text, bytes := buildText(t, bodies)
	return corpus{t, bodies, text, bytes}
}

// outcome counts the rows that match, and those that the index left to be read.
type outcome struct{ matches, maybe int }

func (c corpus) check(what string, sure, maybe rowset.Set, matches func(body string) bool) outcome {
	c.Helper()
	found := outcome{maybe: maybe.Count()}
	for row, body := range c.bodies {
		truth := matches(body)
		if truth {
			found.matches++
		}
		if has(sure, row) && has(maybe, row) || truth != has(sure, row) && !has(maybe, row) {
			c.Fatalf("%s: row %d, %q: matches %t, sure %t, maybe %t", what, row, body, truth, has(sure, row), has(maybe, row))
		}
	}
	return found
}

func (c corpus) search(query string) outcome {
	c.Helper()
	q, err := fulltext.Parse(query)
	require.NoError(c, err)
	sure, maybe, err := c.text.Search(q)
	require.NoError(c, err)
	matcher := q.Matcher()
	return c.check(fmt.Sprintf("match(%q)", query), sure, maybe, func(body string) bool { return matcher.Matches([]byte(body)) })
}

func (c corpus) containing(literal string, foldCase bool) outcome {
	c.Helper()
	matches := func(body string) bool { return strings.Contains(body, literal) }
	if foldCase {
		expression, lower := regexp.MustCompile("(?i)"+regexp.QuoteMeta(literal)), strings.ToLower(literal)
		matches = func(body string) bool {
			if isASCII(body) && isASCII(literal) { // as the expression would, in a tenth of the time
				return strings.Contains(strings.ToLower(body), lower)
			}
			return expression.MatchString(body)
		}
	}
	sure, maybe := c.text.Containing(literal, foldCase)
	return c.check(fmt.Sprintf("containing(%q, %t)", literal, foldCase), sure, maybe, matches)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func randomTerm(r *rand.Rand, bodies []string) string {
	var words []string
	for len(words) == 0 {
		words = fulltext.Words(pick(r, bodies...) + " " + pick(r, "", "", "", oddLine(r)))
	}
	words = words[r.IntN(len(words)):]
	words = words[:min(len(words), pick(r, 1, 1, 2, 3, 6))]
	last := []rune(words[len(words)-1])
	head := string(last[:1+r.IntN(len(last))])
	switch r.IntN(10) {
	case 0, 1:
		words[len(words)-1] = head
		return `"` + strings.Join(words, " ") + `"*`
	case 2:
		last[r.IntN(len(last))] = pick(r, 'a', '1', 'é')
		return fmt.Sprintf("%s%s~%d", string(last), pick(r, "", "z"), r.IntN(3))
	case 3:
		return "/" + pick(r, "", "", ".*", `\d?`, "(x|[a-f0-9]{2})") + head + pick(r, ".*", `\d+`, "[a-z]*", "(1|ab)?", `\w{2,}`, "$") + "/"
	}
	return `"` + strings.Join(words, " ") + `"`
}

func randomQuery(r *rand.Rand, bodies []string, depth int) string {
	if depth == 0 || r.IntN(3) > 0 {
		return randomTerm(r, bodies)
	}
	return pick(r, "", "NOT ") + "(" + randomQuery(r, bodies, depth-1) + pick(r, " ", " OR ", " NOT ") + randomQuery(r, bodies, depth-1) + ")"
}

func randomSubstring(r *rand.Rand, bodies []string) string {
	body := []rune(pick(r, bodies...) + pick(r, oddBits...))
	body = body[r.IntN(len(body)):]
	return string(body[:min(len(body), 1+r.IntN(pick(r, 4, 12, 40, 400)))])
}

func TestTextAgreesWithEveryRow(t *testing.T) {
	type source = func(*rand.Rand) string
	for name, test := range map[string]struct {
		rowsEach, searches int
		sources            []source
		loose              bool
	}{
		"logs":       {800, 150, []source{plainLine, jsonLine, namedLine, namedLine, stackTrace, routeLine}, false},
		"odd":        {1500, 600, []source{oddLine}, true},
		"long":       {150, 200, []source{longLine}, true},
		"over limit": {2300, 150, []source{freeText, oddLine, plainLine, oddLine}, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := seeded(len(name))
			c := newCorpus(t, services(r, test.rowsEach, test.sources...)...)
			require.Equal(t, test.loose, c.text.anyLoose)
			for range test.searches {
				c.search(randomQuery(r, c.bodies, 2))
				if literal := randomSubstring(r, c.bodies); r.IntN(3) > 0 {
					c.containing(literal, false)
				} else {
					c.containing(pick(r, strings.ToUpper, strings.ToLower)(literal), true)
				}
			}
		})
	}
}

func TestWordsAndSubstringsNeedNoRow(t *testing.T) {
	c := newCorpus(t, services(seeded(1), 3000, plainLine, jsonLine, stackTrace, routeLine)...)
	assert.False(t, c.text.anyLoose)
	assert.Less(t, c.text.shapes.count(), 1200, "JSON and stack traces must be cut into fragments")
	for _, query := range []string{
		"timeout", "ERROR", "-error", "NullPointerException", `"reset by peer"`, `"level error"`, `"broken pipe"`,
		"password NOT root", "html", "conn*", "timeuot~1", "/pass(word|ed)/", "spawn OR (region -warn)",
	} {
		found := c.search(query)
		assert.Positive(t, found.matches, query)
		assert.Zero(t, found.maybe, query)
	}
	for _, literal := range []string{"ection reset", "PointerExc", `"level":"warn"`, "/api/"} {
		for _, foldCase := range []bool{false, true} {
			found := c.containing(literal, foldCase)
			assert.Positive(t, found.matches, literal)
			assert.Zero(t, found.maybe, literal)
		}
	}
	assert.Equal(t, outcome{}, c.containing("timeout", false))
	assert.Equal(t, outcome{}, c.search("nowhere"))
}

func TestIDsAreFoundInFewBlocks(t *testing.T) {
	bodies := services(seeded(2), 20000, plainLine, jsonLine, namedLine)
	bodies[100] = "[instance: 3f2504e0-4f89-dead-9a0c-0305e82c3301] Took 1.50 seconds to spawn the instance"
	bodies[9000] = "payment of order ORD000007654321 accepted"
	bodies[30000] = strings.Replace(bodies[30000], `"order_id":"`, `"order_id":"7a1b2c3d4e5f6071","was":"`, 1)
	bodies[15000] = "Failed password for root from 10.9.73.220 port 22 ssh2"
	bodies[50000] = "Invalid user zaphod from port 22"
	c := newCorpus(t, bodies...)
	assert.False(t, c.text.anyLoose)
	for i, found := range []outcome{
		c.search("3f2504e0-4f89-dead-9a0c-0305e82c3301"), c.search("ord000007654321"), c.search("7a1b2c3d4e5f6071"),
		c.search("7a1b2c3d4e5f*"), c.search("zaphod"), c.containing(`"7a1b2c3d4e5f6071"`, false),
		c.containing("3F2504E0-4F89", true), c.containing("user zaphod ", false), c.search("10.9.73.220"), c.containing("10.9.73.220", false),
	} {
		assert.Equal(t, 1, found.matches, i)
		assert.LessOrEqual(t, found.maybe, 1<<minBlockShift, i)
	}
	assert.Equal(t, outcome{}, c.search("ord000007654322"))
}

// Ids that share their first characters come and go among others, within and across blocks.
func TestEverySerialNumberIsFound(t *testing.T) {
	r := seeded(5)
	ids := fill(30000, func(int) string {
		return fmt.Sprintf("%08d%d", r.IntN(pick[int](r, 3, 3000, 1e8)), r.IntN(pick[int](r, 1, 2, 1e4)))
	})
	text, _ := buildText(t, ids)
	for row, id := range ids {
		block := uint32(row >> minBlockShift)
		word, prefix := text.tokens.withWord([]byte(id)), text.tokens.withPrefix([]byte(id[:headBytes]))
		require.True(t, rowset.Set(word[:]).Has(block) && rowset.Set(prefix[:]).Has(block), "row %d: %s", row, id)
	}
}

func TestSearchesThatTripStores(t *testing.T) {
	c := newCorpus(t,
		"peer 10.0.0.1 left", "peer 10.0.0.11 left", "request 4bf92f3577b34da6a3ce929d0e0e4736 done",
		"无法连接到数据库服务器", "\x1b[31mFAILED\x1b[0m after \x1b[1m200\x1b[0m tries", "disk 50% full", "disk 500 GB",
		"user 42 logged", "port 22 ssh2", "", "an ordinary line",
		strings.Repeat("filler text ", 3<<20/12)+"finale",
	)
	for query, matches := range map[string]int{
		"10.0.0.1": 1, "4bf92f3577b3*": 1, "4bf92f3577b3": 0, "数据": 1, "据数": 0, "failed": 1, "31mfailed": 0, "200": 1,
		"50%": 1, `"user logged"`: 0, "ssh*": 1, "ssh": 0, "finale": 1,
	} {
		assert.Equal(t, matches, c.search(query).matches, query)
	}
	for literal, matches := range map[string]int{"10.0.0.1": 2, "4bf92f3577b3": 1, "数据": 1, "50%": 1, "1m200": 1, "t finale": 1, "\xff": 0} {
		assert.Equal(t, matches, c.containing(literal, false).matches, literal)
	}
}

func TestFreeTextStaysBounded(t *testing.T) {
	const rowsEach = 30000
	c := newCorpus(t, services(seeded(3), rowsEach, freeText, plainLine)...)
	assert.Less(t, c.text.shapes.count(), 3000)
	assert.Less(t, c.bytes, len(strings.Join(c.bodies, ""))/5)

	const searches = 20
	read := 0
	for _, body := range c.bodies[rowsEach-searches : rowsEach] {
		read += c.search(fulltext.Words(body)[0]).maybe
	}
	assert.Less(t, read/searches, rowsEach/3)

	// The service that comes after the free text still gets its shapes.
	sure, _ := c.text.Containing("Connection reset", false)
	assert.InEpsilon(t, c.containing("Connection reset", false).matches, sure.Count(), 0.02)
}

func TestBlocksPastTheLimitOfKeysAreNotFiltered(t *testing.T) {
	keys := &tokenKeys{filtered: maxTextBlocks, keys: make([]uint64, maxTokenKeys-1, maxTokenKeys)}
	keys.addWord([]byte("early"))
	keys.block = 2
	keys.addWord([]byte("late"))
	keys.keys = keys.keys[maxTokenKeys-1:]
	section := (&builder{rows: 4 << minBlockShift}).appendTokens(nil, keys, 2, 9)
	filter := (&input{data: slices.Grow(section, slack)}).tokenFilter()
	assert.Equal(t, blockSet{0b1101}, filter.withWord([]byte("early")))
	assert.Equal(t, blockSet{0b1100}, filter.withWord([]byte("late")))
}

func TestTextOfADictionaryColumn(t *testing.T) {
	r := seeded(4)
	lines := fill(50, func(int) string { return pick(r, "", plainLine(r)) })
	bodies := fill(2000, func(int) string { return pick(r, lines...) })
	field := attribute(1, schema.String, "message")
	sidecar, data := build(t, adding(FullText), len(bodies), withDictionary(textColumn(field, bodies)))
	text, err := sidecar.Text(t.Context(), data, field.ID)
	require.NoError(t, err)
	for range 50 {
		corpus{TB: t, bodies: bodies, text: text}.search(randomQuery(r, lines, 2))
	}
}

func FuzzText(f *testing.F) {
	f.Add("user 42 logged|\x1b[31m7 Straße|{\"a\":\"b\",\"c\":1}", "b\",\"c")
	f.Add("id 3f2504e0-abcd-dead-9a0c|数据库", "dead-9a*")
	f.Fuzz(func(t *testing.T, rows, needle string) {
		c := newCorpus(t, append(strings.Split(rows, "|"), "an ordinary line")...)
		if _, err := fulltext.Parse(needle); err == nil {
			c.search(needle)
		}
		if c.containing(needle, false); utf8.ValidString(needle) {
			c.containing(needle, true)
		}
	})
}
