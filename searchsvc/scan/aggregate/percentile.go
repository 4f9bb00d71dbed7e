package aggregate

import (
	"math"
	"slices"
	"sync"

	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
)

const (
	// exactValues is how many values a group keeps before it counts them in buckets.
	exactValues = 1024
	// A bucket is a double cut to this many bits of mantissa. That rounds toward zero by less
	// than 0.4%, and leaves integers up to 512 as they are.
	bucketBits  = 8
	pageBuckets = 1 << bucketBits
	droppedBits = 52 - bucketBits
)

// sketch holds values as the dense.Key of their doubles. A page of buckets is one power of two.
type sketch struct {
	count     int64
	exact     []int64
	firstPage int
	pages     []*[pageBuckets]int64
}

// idlePages holds empty pages. Each segment fills thousands, and gives them up when it is merged.
var idlePages = sync.Pool{New: func() any { return new([pageBuckets]int64) }}

var nanKey = dense.Key(query.Float, dense.Word(math.NaN()))

func bucketOf(key int64) int {
	if key == nanKey {
		return int(key>>droppedBits) + 1
	}
	return int(key / (1 << droppedBits))
}

func valueOf(key int64) float64 {
	if key < 0 {
		return -dense.Float(-key)
	}
	return dense.Float(key)
}

func (s *sketch) add(key int64) {
	s.count++
	if s.pages != nil {
		bucket := bucketOf(key)
		s.page(bucket >> bucketBits)[bucket&(pageBuckets-1)]++
	} else if s.exact = append(s.exact, key); len(s.exact) > exactValues {
		s.startCounting()
	}
}

func (s *sketch) startCounting() {
	keys := s.exact
	s.count, s.exact, s.pages = 0, nil, []*[pageBuckets]int64{}
	for _, key := range keys {
		s.add(key)
	}
}

func (s *sketch) page(number int) *[pageBuckets]int64 {
	if i := uint(number - s.firstPage); i < uint(len(s.pages)) && s.pages[i] != nil {
		return s.pages[i]
	}
	if len(s.pages) == 0 {
		s.firstPage = number
	}
	if number < s.firstPage {
		s.pages = append(make([]*[pageBuckets]int64, s.firstPage-number), s.pages...)
		s.firstPage = number
	}
	i := number - s.firstPage
	s.pages = grown(s.pages, i+1)
	s.pages[i] = idlePages.Get().(*[pageBuckets]int64)
	return s.pages[i]
}

// merge uses the other sketch up.
func (s *sketch) merge(other *sketch) {
	for _, key := range other.exact {
		s.add(key)
	}
	if other.pages == nil {
		return
	}
	if s.pages == nil {
		s.startCounting()
	}
	s.count += other.count
	for i, theirs := range other.pages {
		if theirs != nil {
			page := s.page(other.firstPage + i)
			for bucket, count := range theirs {
				page[bucket] += count
			}
			clear(theirs[:])
			idlePages.Put(theirs)
		}
	}
}

// at gives the value of a rank, from 0. Exact values must have been sorted.
func (s *sketch) at(rank int64) float64 {
	for i, page := range s.pages {
		if page == nil {
			continue
		}
		for bucket, count := range page {
			if rank -= count; rank < 0 {
				return valueOf(int64((s.firstPage+i)<<bucketBits+bucket) << droppedBits)
			}
		}
	}
	return valueOf(s.exact[rank])
}

// quantile interpolates between the two nearest ranks, as quantile_cont does.
func (s *sketch) quantile(fraction float64) float64 {
	slices.Sort(s.exact)
	rank, between := math.Modf(fraction * float64(s.count-1))
	low := s.at(int64(rank))
	if between == 0 {
		return low
	}
	if high := s.at(int64(rank) + 1); high != low {
		return low*(1-between) + high*between
	}
	return low
}

func (s *sketch) size() int {
	size := 8 * (cap(s.exact) + cap(s.pages))
	for _, page := range s.pages {
		if page != nil {
			size += 8 * pageBuckets
		}
	}
	return size
}

type percentiles struct {
	sketches []sketch
	bytes    int
}

func (p *percentiles) grow(slots int) { p.sketches = grown(p.sketches, slots) }
func (p *percentiles) size() int      { return 64*cap(p.sketches) + p.bytes }

func (p *percentiles) add(slots, codes []uint32, values *dense.Vector) {
	for i, slot := range slots {
		word := values.Words[codes[i]-1]
		if values.Type == query.Int {
			word = dense.Word(float64(word))
		}
		// A positive number is its own key, and its page mostly exists.
		s := &p.sketches[slot]
		if page := uint(int(word>>52) - s.firstPage); uint64(word) < uint64(nanKey) && page < uint(len(s.pages)) && s.pages[page] != nil {
			s.pages[page][uint8(word>>droppedBits)]++
			s.count++
			continue
		}
		s.add(dense.Key(query.Float, word))
	}
}

func (p *percentiles) merge(other state, from, into []uint32) {
	for i, slot := range from {
		total := &p.sketches[into[i]]
		before := total.size()
		total.merge(&other.(*percentiles).sketches[slot])
		p.bytes += total.size() - before
	}
}

func (p *percentiles) finish(dst *results, slot uint32, of query.Aggregate) {
	if total := &p.sketches[slot]; total.count > 0 {
		dst.word(dense.Word(total.quantile(of.Fraction)))
		return
	}
	dst.nullNext()
	dst.word(0)
}
