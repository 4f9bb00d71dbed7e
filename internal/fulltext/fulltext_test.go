package fulltext

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/rowset"
)

func parse(t testing.TB, text string) *Query {
	t.Helper()
	q, err := Parse(text)
	require.NoError(t, err, text)
	return q
}

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"GET /api/v2/users?id=42":          "get api v2 users id 42",
		"snake_case-and.dots":              "snake case and dots",
		"ÄRGER ΣΟΦΟΣ σοφος \u212aelvin":    "ärger σοφοσ σοφοσ kelvin",
		"cafe\u0301 हिन्दी":                "cafe\u0301 हिन्दी",
		"连接db失败 サーバー 한글":                   "连 接 db 失 败 サ ー バ ー 한 글",
		"\x1b[1;31mERROR\x1b[0m\x1b(Bdone": "error done",
		"\x1b[31 lone\x1bescape":           "31 lone escape",
		"a\xffb\x00c ⚠️ ok":                "a b c ok",
		"... !":                            "",
	} {
		assert.Equal(t, want, strings.Join(Words(text), " "), "%q", text)
	}
}

func TestQueriesParse(t *testing.T) {
	for text, want := range map[string]string{
		"a B":                   "a AND b",
		"a OR b c":              "a OR b AND c",
		"(a OR b) AND c":        "(a OR b) AND c",
		"a -b NOT c":            "a AND NOT b AND NOT c",
		"-(a b)":                "NOT (a AND b)",
		"NOT NOT a":             "a",
		"a and b or not":        "a AND and AND b AND or AND not",
		`"User  logged-in"`:     `"user logged in"`,
		`-"a b"`:                `NOT "a b"`,
		`"say \"hi\" twice"`:    `"say hi twice"`,
		"pre* blk_12*":          `pre* AND "blk 12"*`,
		"fuzzy~1":               "fuzzy~1",
		"/err(or)?s/":           "/err(or)?s/",
		"10.0.0.1":              `"10 0 0 1"`,
		"3f2504e0-4f89-11d3":    `"3f2504e0 4f89 11d3"`,
		"/etc/httpd/conf /tmp/": `"etc httpd conf" AND tmp`,
		"exit -1 --force":       "exit AND 1 AND force",
		"50% - done":            "50 AND done",
		"init() f(a, b)":        `init AND "f a" AND b`,
		"HEAD~x":                `"head x"`,
		"数据库":                   `"数 据 库"`,
	} {
		assert.Equal(t, want, parse(t, text).String(), text)
	}
}

func TestBadQueriesSayWhy(t *testing.T) {
	var many strings.Builder
	for i := range maxTerms + 1 {
		fmt.Fprint(&many, i, " ")
	}
	for text, want := range map[string]string{
		"":        "has no word in it",
		"%% ->":   "has no word in it",
		`é "open`: "at character 3: this quote is never closed",
		"(a b":    "at character 1: this bracket is never closed",
		"a b)":    "at character 4: this bracket closes nothing",
		"a OR":    "a word is missing",
		"AND a":   "a word is missing",
		"word~3":  "at most 2 edits",
		`"a b"~1`: "applies to one word",
		"/a[/":    "missing closing ]",

		many.String():                         "more than 2048 different terms",
		strings.Repeat("(", maxDepth+1) + "a": "nested more than 64 deep",
		strings.Repeat("a", maxQueryBytes+1):  "the limit is 65536",
	} {
		_, err := Parse(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestMatches(t *testing.T) {
	for _, test := range []struct {
		query   string
		yes, no []string
	}{
		{"error", []string{"ERROR", "errors error", "\x1b[31merror\x1b[0m", "é:error"}, []string{"", "errors", "terror", "error2", "éerror"}},
		{"10.0.0.1", []string{"at 10.0.0.1:80"}, []string{"10.0.0.11", "110.0.0.1"}},
		{`"user logged"`, []string{"User, logged"}, []string{"user 42 logged", "logged user"}},
		{"ssh*", []string{"ssh2", "SSH"}, []string{"openssh"}},
		{"数据", []string{"连接数据库"}, []string{"数字据"}},
		{"timeout~1", []string{"timeuot", "timout", "timeouts", "tïmeout"}, []string{"timeouted", "time out"}},
		{`/blk\d+/`, []string{"BLK12"}, []string{"blk", "xblk1", "blk_1"}},
		{"-debug", []string{"", "info"}, []string{"debug"}},
		{"a (b OR -c)", []string{"a", "c b a"}, []string{"a c", "b"}},
	} {
		matcher := parse(t, test.query).Matcher()
		for _, text := range slices.Concat(test.yes, test.no) {
			assert.Equal(t, slices.Contains(test.yes, text), matcher.Matches([]byte(text)), "%s in %q", test.query, text)
		}
	}
}

func TestAPhraseLiesWithinOneField(t *testing.T) {
	for query, want := range map[string]bool{"b c": true, `"b c"`: false, "a -d": false} {
		matcher := parse(t, query).Matcher()
		matcher.Add([]byte("a b"))
		matcher.Add([]byte("c d"))
		assert.Equal(t, want, matcher.Result(), query)
	}
}

// hasTerm is the definition that the Matcher's short cuts must agree with.
func hasTerm(term *Term, text string) bool {
	words := Words(text)
	for i, word := range words {
		switch n := len(term.Words); {
		case term.Kind == Regexp:
			if term.whole.MatchString(word) {
				return true
			}
		case term.Kind == Fuzzy:
			if editDistance([]rune(term.Words[0]), []rune(word)) <= term.Distance {
				return true
			}
		case i+n <= len(words) && slices.Equal(words[i:i+n-1], term.Words[:n-1]):
			if last := words[i+n-1]; last == term.Words[n-1] || term.Kind == Prefix && strings.HasPrefix(last, term.Words[n-1]) {
				return true
			}
		}
	}
	return false
}

func editDistance(a, b []rune) int {
	table := make([][]int, len(a)+1)
	for i := range table {
		table[i] = make([]int, len(b)+1)
		for j := range table[i] {
			if i == 0 || j == 0 {
				table[i][j] = i + j
				continue
			}
			table[i][j] = min(table[i-1][j], table[i][j-1], table[i-1][j-1]) + 1
			if a[i-1] == b[j-1] {
				table[i][j] = min(table[i][j], table[i-1][j-1])
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				table[i][j] = min(table[i][j], table[i-2][j-2]+1)
			}
		}
	}
	return table[len(a)][len(b)]
}

func checkMatcher(t *testing.T, q *Query, text string) {
	found := make([]bool, len(q.terms))
	for i, term := range q.terms {
		found[i] = hasTerm(term, text)
	}
	require.Equal(t, q.root.holds(found), q.Matcher().Matches([]byte(text)), "%s in %q", q, text)
}

func TestMatcherAgreesWithTheDefinition(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	letters := []string{"a", "a", "A", "b", "1", "k", "\u212a", "É", "ı", "I", "ς", "数"}
	all := append([]string{" ", " ", " ", "-", "@", "[", "\u0301", "\x1b[1m", "\xff"}, letters...)
	draw := func(from []string, most int) (text string) {
		for range 1 + r.IntN(most) {
			text += from[r.IntN(len(from))]
		}
		return text
	}
	for range 4000 {
		word := draw(letters, 3)
		queries := []string{word, word + "*", word + "." + draw(letters, 1), word + "~1", word + "~2", "/" + word + ".?/"}
		q := parse(t, queries[r.IntN(len(queries))])
		for range 10 {
			checkMatcher(t, q, draw(all, 14))
		}
	}
}

func TestCombine(t *testing.T) {
	q := parse(t, "a -(b OR c)")
	a, b, c := rowset.Set{0b01111}, rowset.Set{0b00001}, rowset.Set{0b10010}
	assert.Equal(t, rowset.Set{0b01100}, q.Combine(5, func(i int) rowset.Set { return []rowset.Set{a, b, c}[i] }))
	assert.Equal(t, "c", q.Terms()[2].String())

	// Row 2 may have b, so it only may match.
	least, most := q.CombineBounds(5, []rowset.Set{a, b, c}, []rowset.Set{a, {0b00101}, c})
	assert.Equal(t, []rowset.Set{{0b01000}, {0b01100}}, []rowset.Set{least, most})
	assert.Equal(t, rowset.Set{0b01111}, a)
}

func FuzzParse(f *testing.F) {
	f.Add(`a -(b OR "c d"*) NOT /e.*/ f~1`, "A c de")
	f.Add("f(a, b) 10.0.0.1 数据 \x1b(B", "\x1b[1mf 数据")
	f.Fuzz(func(t *testing.T, query, text string) {
		q, err := Parse(query)
		if err != nil || len(query) > 200 {
			return
		}
		require.Equal(t, q.String(), parse(t, q.String()).String())
		checkMatcher(t, q, text)
	})
}
