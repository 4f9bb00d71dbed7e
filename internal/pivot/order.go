package pivot

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

var (
	hostKey = schema.Key{Place: schema.Resource, Kind: schema.String, Name: "host.name"}
	podKey  = schema.Key{Place: schema.Resource, Kind: schema.String, Name: "k8s.pod.name"}
)

// inFileOrder sorts the rows of an All as the files to write, laid end to end, and gives the number
// of rows in each file. Within a file, metrics go by name, series and time, and other rows by
// service and host. Rows that tie keep their order.
func (s *Selection) inFileOrder() (sorted *Selection, sizes []int) {
	periodOf, sizes := s.periods()
	sources, stretches := s.cutStretches(periodOf)
	o := newSorter(stretches)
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
	if len(sizes) > 1 {
		for i, st := range stretches {
			o.ranks[i] = periodOf[st.place]
		}
		o.rankCount = len(sizes)
		o.sort()
	}
	var place uint32
	for _, i := range o.order {
		st := &stretches[i]
		st.place, place = place, place+st.end-st.start
	}
	return newSelection(sources, s.rows), sizes
}

// cutStretches cuts the rows of an All into the stretches that sorting keeps whole: single data
// points, or the other records of one resource and period. The sources share the list.
func (s *Selection) cutStretches(periodOf []uint32) (sources []source, stretches []stretch) {
	single := s.sources[0].Table == schema.Metrics
	if single {
		stretches = make([]stretch, 0, s.rows)
	}
	ends, serviceLabel := make([]int, len(s.sources)), batch.LabelOf(schema.Service.Key)
	var resources batch.Column
	for i, src := range s.sources {
		ref, _ := src.Find(serviceLabel) // Every resource has a service.
		src.Read(ref, &resources)
		first := int(src.stretches[0].place)
		for resource := range resources.Count {
			for start, last := resources.Rows(resource); start < last; {
				end := start + 1
				if !single && periodOf == nil {
					end = last
				}
				for !single && end < last && periodOf[first+end] == periodOf[first+start] {
					end++
				}
				stretches = append(stretches, stretch{uint32(start), uint32(end), uint32(first + start)})
				start = end
			}
		}
		ends[i] = len(stretches)
	}
	sources = slices.Clone(s.sources)
	start := 0
	for i, end := range ends {
		sources[i].stretches, start = stretches[start:end], end
	}
	return sources, stretches
}

// sorter sorts stretches by one key after another, from the least significant to the most.
type sorter struct {
	stretches    []stretch
	order, spare []uint32
	// ranks holds the current key of each stretch, a number below rankCount.
	ranks     []uint32
	rankCount int
}

func newSorter(stretches []stretch) *sorter {
	count := len(stretches)
	o := &sorter{stretches: stretches, order: make([]uint32, count), spare: make([]uint32, count), ranks: make([]uint32, count)}
	for i := range o.order {
		o.order[i] = uint32(i)
	}
	return o
}

// rankBy ranks each stretch by its value in the last of these dictionaries that has one. Those with
// no value come first. A column may be nil.
func (o *sorter) rankBy(columns ...*column.Vector) {
	clear(o.ranks)
	o.rankCount = 1
	for _, v := range columns {
		if v == nil {
			continue
		}
		rankOf := rankEntries(v)
		i, codes := 0, v.Codes
		for _, span := range v.Present {
			for ; i < len(o.stretches) && o.stretches[i].place < span.End; i++ {
				if row := o.stretches[i].place; row >= span.Start {
					o.ranks[i] = uint32(o.rankCount) + rankOf[codes[row-span.Start]]
				}
			}
			codes = codes[span.End-span.Start:]
		}
		o.rankCount += len(rankOf)
	}
}

// rankEntries gives the place of each entry of a dictionary, were they sorted.
func rankEntries(v *column.Vector) []uint32 {
	entries, rankOf := make([]uint32, v.Entries()), make([]uint32, v.Entries())
	for i := range entries {
		entries[i] = uint32(i)
	}
	if v.Words != nil {
		slices.SortFunc(entries, func(a, b uint32) int { return cmp.Compare(v.Words[a], v.Words[b]) })
	} else {
		slices.SortFunc(entries, func(a, b uint32) int { return bytes.Compare(v.Text.At(int(a)), v.Text.At(int(b))) })
	}
	for rank, entry := range entries {
		rankOf[entry] = uint32(rank)
	}
	return rankOf
}

// sort is a counting sort by rank, which leaves stretches that tie in order.
func (o *sorter) sort() {
	next := make([]uint32, o.rankCount+1)
	for _, rank := range o.ranks {
		next[rank+1]++
	}
	for rank := range o.rankCount {
		next[rank+1] += next[rank]
	}
	for _, i := range o.order {
		rank := o.ranks[i]
		o.spare[next[rank]] = i
		next[rank]++
	}
	o.order, o.spare = o.spare, o.order
}

// sortTies orders the stretches of each rank, which are single rows, by time. They mostly arrive in
// that order.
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
