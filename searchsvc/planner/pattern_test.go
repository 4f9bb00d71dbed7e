package planner_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/searchsvc/planner/pattern"
)

// FuzzPatternsMeanWhatDuckDBsDo lives here, beside the one test binary that links DuckDB.
func FuzzPatternsMeanWhatDuckDBsDo(f *testing.F) {
	texts := []string{"", "ab", "AB\n", "a%b_", "ſİK", "sik", "Σς é", "a!b"}
	for _, sought := range []string{"", "%", "_", "a%", "%b", "a_", "%!%%", "!a%", "sik", "%σ%", "É", `^\w+$`, "b$|^s", "(?i)k"} {
		f.Add(strings.Join(texts, "|"), sought)
	}
	e := newEngine(f)
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	f.Fuzz(func(t *testing.T, joined, sought string) {
		if both := joined + " " + sought; !utf8.ValidString(both) || strings.Contains(both, "\x00") || len(both) > 100 {
			return
		}
		texts := strings.Split(joined, "|")
		var members []string
		for _, text := range texts {
			members = append(members, quote(text))
		}
		exact, simple := pattern.Like(sought, pattern.NoEscape, pattern.LowerBoth), pattern.Like(sought, pattern.NoEscape, pattern.Simple)
		for _, text := range texts {
			if exact != nil && !strings.ContainsAny(text, string(pattern.Exceptions(sought))) {
				require.Equal(t, exact.MatchString(text), simple.MatchString(text), "%q for %q", sought, text)
			}
		}
		for form, translated := range map[string]*regexp.Regexp{
			"t LIKE %s":                  pattern.Like(sought, pattern.NoEscape, pattern.Exact),
			"t ILIKE %s":                 pattern.Like(sought, pattern.NoEscape, pattern.LowerBoth),
			"t ILIKE %s ESCAPE '!'":      pattern.Like(sought, '!', pattern.LowerBoth),
			"lower(t) LIKE %s":           pattern.Like(sought, pattern.NoEscape, pattern.LowerText),
			"contains(lower(t), %s)":     pattern.Literal(sought, false, false, pattern.LowerText),
			"ends_with(t, %s)":           pattern.Literal(sought, false, true, pattern.Exact),
			"regexp_matches(t, %s, 'i')": pattern.Regexp(sought, "i", false),
			"regexp_full_match(t, %s)":   pattern.Regexp(sought, "", true),
		} {
			if translated == nil {
				continue
			}
			test := fmt.Sprintf(form, quote(sought))
			got, err := e.fetch(t.Context(), "SELECT "+test+" FROM unnest(["+strings.Join(members, ", ")+"]) u(t)", nil)
			if err != nil {
				// RE2 refuses a few expressions that Go takes, which leaves no meaning to differ from.
				require.Contains(t, form, "regexp", err)
				continue
			}
			for i, text := range texts {
				require.Equal(t, got.rows[i][0], strconv.FormatBool(translated.MatchString(text)), "%s for %q, as %s", test, text, translated)
			}
		}
	})
}
