package dense

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/searchsvc/query"
)

// Compare orders a row of one vector and a row of another of the same type: negative if the first
// comes first.
func Compare(order query.Order, a *Vector, aRow uint32, b *Vector, bRow uint32) int {
	aCode, bCode := a.Code(aRow), b.Code(bRow)
	if aCode == 0 || bCode == 0 {
		if order.NullsFirst {
			return cmp.Compare(aCode, bCode)
		}
		return cmp.Compare(bCode, aCode)
	}
	var sign int
	if a.Type == query.Text {
		sign = bytes.Compare(a.Text.At(int(aCode-1)), b.Text.At(int(bCode-1)))
	} else {
		sign = cmp.Compare(Key(a.Type, a.Words[aCode-1]), Key(a.Type, b.Words[bCode-1]))
	}
	if order.Descending {
		return -sign
	}
	return sign
}

// Top picks the first limit rows by several sort keys, and lists them in ascending row order.
// It has the first key for every row, and asks more for a later key only of rows that tie.
func Top(first *Vector, among rowset.Set, orders []query.Order, limit int,
	more func(order query.Order, rows []uint32) (*Vector, error),
) ([]uint32, error) {
	winners, tied := first.leaders(among, orders[0], limit)
	for _, order := range orders[1:] {
		if len(winners)+len(tied) <= limit {
			break
		}
		key, err := more(order, tied)
		if err != nil {
			return nil, err
		}
		ahead, stillTied := key.leaders(rowset.Full(len(tied)), order, limit-len(winners))
		for _, i := range ahead {
			winners = append(winners, tied[i])
		}
		for n, i := range stillTied {
			stillTied[n] = tied[i]
		}
		tied = stillTied
	}
	winners = append(winners, tied[:min(len(tied), limit-len(winners))]...)
	slices.Sort(winners)
	return winners, nil
}

// leaders finds the limit-th row in the order, and gives the rows ahead of it and those that tie
// with it, each in ascending row order. With too few rows, all are ahead.
func (v *Vector) leaders(among rowset.Set, order query.Order, limit int) (ahead, tied []uint32) {
	compare := func(a, b uint32) int { return Compare(order, v, a, v, b) }
	// Ranks are keys that are higher the earlier a row comes. No row below floor can be wanted.
	var (
		zones []zone
		flip  int64
	)
	floor := int64(math.MinInt64)
	if !order.Descending {
		flip = -1
	}
	if v.codes == nil && v.Type != query.Text {
		zones = v.wordZones()
		floor = floorOf(zones, among, flip, limit)
	}
	// Rows gather in ahead until there are twice too many; settling them raises the bar.
	var bar uint32
	settle := func() {
		slices.SortFunc(ahead, compare)
		if bar = ahead[limit-1]; zones != nil {
			floor = max(floor, Key(v.Type, v.Words[bar])^flip)
		}
		start, _ := slices.BinarySearchFunc(ahead, bar, compare)
		end := limit
		for end < len(ahead) && compare(ahead[end], bar) == 0 {
			end++
		}
		ahead, tied = ahead[:start], append(tied[:0], ahead[start:end]...)
	}
	visit := func(i int) {
		if zones != nil && max(zones[i].low^flip, zones[i].high^flip) < floor {
			return
		}
		for word := among[i]; word != 0; word &= word - 1 {
			row, sign := uint32(i*64+bits.TrailingZeros64(word)), -1
			if zones != nil && Key(v.Type, v.Words[row])^flip < floor {
				continue
			}
			if len(tied) > 0 {
				sign = compare(row, bar)
			}
			if sign < 0 {
				ahead = append(ahead, row)
			} else if sign == 0 {
				tied = append(tied, row)
			}
		}
		if len(ahead) >= 2*limit {
			settle()
		}
	}
	// Times rise with the row, so the best rows of a descending order are met first from the end.
	for n := range among {
		if order.Descending {
			n = len(among) - 1 - n
		}
		if among[n] != 0 {
			visit(n)
		}
	}
	if len(ahead) >= limit {
		settle()
	}
	slices.Sort(ahead)
	slices.Sort(tied)
	return ahead, tied
}

// floorOf finds a rank that at least limit of the rows reach, from the zones that are wanted whole.
func floorOf(zones []zone, among rowset.Set, flip int64, limit int) int64 {
	best := slices.Repeat([]int64{math.MinInt64}, min((limit+63)/64, len(zones)+1)) // ascending
	for i, z := range zones {
		if worst := min(z.low^flip, z.high^flip); worst > best[0] && among[i] == math.MaxUint64 {
			place, _ := slices.BinarySearch(best, worst)
			copy(best, best[1:place])
			best[place-1] = worst
		}
	}
	return best[0]
}
