package dedup

import "math/bits"

// keysPerWord gives a filter at least 12 bits a key, at which about 1% of absent keys get through.
const keysPerWord = 5

// filter is a Bloom filter that keeps each key's bits in one word. It only saves reads: a key that
// gets through is looked up in the run. Its length is a power of two.
type filter []uint64

func newFilter(keys, maxBytes int64) filter {
	words := int64(1)
	for words*keysPerWord < keys && 2*words*8 <= maxBytes {
		words *= 2
	}
	return make(filter, words)
}

// word goes by the leading bits, so sorted keys fill the filter in order and neighbours can be folded.
func (f filter) word(key Key) *uint64 {
	index, _ := bits.Mul64(key.Hi, uint64(len(f)))
	return &f[index]
}

func filterBits(key Key) uint64 {
	return 1<<(key.Lo&63) | 1<<(key.Lo>>6&63) | 1<<(key.Lo>>12&63) | 1<<(key.Lo>>18&63)
}

func (f filter) add(key Key) { *f.word(key) |= filterBits(key) }

func (f filter) mayHold(key Key) bool {
	want := filterBits(key)
	return *f.word(key)&want == want
}

// folded returns a filter of half the size for the same keys.
func (f filter) folded() filter {
	half := make(filter, len(f)/2)
	for i := range half {
		half[i] = f[2*i] | f[2*i+1]
	}
	return half
}
