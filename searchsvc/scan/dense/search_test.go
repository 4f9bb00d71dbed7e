package dense

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/rowset"
)

func TestSearchesAgreeWithOneEntryAtATime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	draw := func(letters []string, most int) (text string) {
		for range r.IntN(most) {
			text += letters[r.IntN(len(letters))]
		}
		return text
	}
	for round := range 200 {
		letters := []string{" ", "e", "k", "K", "0", "\u212a"}[:5+round%2]
		v := &Vector{Rows: 1 + r.IntN(3000)}
		among := rowset.New(v.Rows)
		for row := range uint32(v.Rows) {
			if v.Text.Append([]byte(draw(letters, 20))); round%3 > 0 || r.IntN(4) > 0 {
				among.Add(row)
			}
		}
		needle := "e" + draw(letters, 6)
		folded := regexp.MustCompile("(?i)" + needle)
		exact, loose := v.Containing(among, []byte(needle)), v.MayContainFolded(among, needle)
		for row := range uint32(v.Rows) {
			text := v.Text.String(int(row))
			matches := among.Has(row) && folded.MatchString(text)
			if exact.Has(row) != (among.Has(row) && strings.Contains(text, needle)) || matches && !loose.Has(row) || round%2 == 0 && matches != loose.Has(row) {
				require.Failf(t, "wrong answer", "round %d: %q in %q", round, needle, text)
			}
		}
	}
}
