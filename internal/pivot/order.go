package pivot

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

var (
	hostKey = schema.Key{Place: schema.Resource, Kind: schema.String, Name: "host.name"}
	podKey  = schema.Key{Place: schema.Resource, Kind: schema.String, Name: "k8s.pod.name"}
)

// fileOrder gives the place of each row of an All in the files to write, laid end to end, and the
// number of rows in each file. Within a file, metrics go by name, series and time, and other rows
// by service and host. Rows that tie keep their order.
func (s *Selection) fileOrder() (places []uint32, sizes []int) {
	o := newSorter(s.rows)
	if s.sources[0].Table == schema.Metrics {
		o.rankBy(s.Column(schema.SeriesID.Key))
		o.sort()
		o.sortTies(s.Column(schema.Timestamp.Key).Words)
		o.rankBy(s.Column(schema.Name.Key))
	} else {
		o.rankBy(s.Column(podKey), s.Column(hostKey))
		o.sort()
		o.rankBy(s.services())
	}
	o.sort()

	sizes = []int{s.rows}
	if periods := s.periods(o.ranks); periods > 1 {
		o.rankCount = periods
		o.sort()
		sizes = make([]int, periods)
		for _, period := range o.ranks {
			sizes[period]++
		}
	}
	places = o.spare
	for place, row := range o.order {
		places[row] = uint32(place)
	}
	return places, sizes
}

// sorter sorts rows by one key after another, from the least significant to the most.
type sorter struct {
	order, spare []uint32
	// ranks holds the current key of each row, a number below rankCount.
	ranks     []uint32
	rankCount int
}

func newSorter(rows int) *sorter {
	o := &sorter{order: make([]uint32, rows), spare: make([]uint32, rows), ranks: make([]uint32, rows)}
	for row := range o.order {
		o.order[row] = uint32(row)
	}
	return o
}

// rankBy ranks each row by its value in the last of these columns that has one. Rows with no value
// come first. A column may be nil.
func (o *sorter) rankBy(columns ...*column.Vector) {
	clear(o.ranks)
	o.rankCount = 1
	for _, v := range columns {
		if v == nil {
			continue
		}
		entries, rankOf := make([]uint32, v.Entries()), make([]uint32, v.Entries())
		for i := range entries {
			entries[i] = uint32(i)
		}
		if v.Words != nil {
			slices.SortFunc(entries, func(a, b uint32) int { return cmp.Compare(v.Words[a], v.Words[b]) })
		} else {
			slices.SortFunc(entries, func(a, b uint32) int { return bytes.Compare(v.Text.At(int(a)), v.Text.At(int(b))) })
		}
		for i, entry := range entries {
			rankOf[entry] = uint32(o.rankCount + i)
		}
		for row, entry := range v.All {
			o.ranks[row] = rankOf[entry]
		}
		o.rankCount += len(entries)
	}
}

// sort is a counting sort by rank, which leaves rows that tie in order.
func (o *sorter) sort() {
	next := make([]uint32, o.rankCount+1)
	for _, rank := range o.ranks {
		next[rank+1]++
	}
	for rank := range o.rankCount {
		next[rank+1] += next[rank]
	}
	for _, row := range o.order {
		rank := o.ranks[row]
		o.spare[next[rank]] = row
		next[rank]++
	}
	o.order, o.spare = o.spare, o.order
}

// sortTies orders the rows of each rank by time. They mostly arrive in that order.
func (o *sorter) sortTies(times []int64) {
	byTime := func(a, b uint32) int { return cmp.Or(cmp.Compare(times[a], times[b]), cmp.Compare(a, b)) }
	for rest := o.order; len(rest) > 0; {
		ties, inOrder := 1, true
		for ; ties < len(rest) && o.ranks[rest[ties]] == o.ranks[rest[0]]; ties++ {
			inOrder = inOrder && times[rest[ties-1]] <= times[rest[ties]]
		}
		if !inOrder {
			slices.SortFunc(rest[:ties], byTime)
		}
		rest = rest[ties:]
	}
}
