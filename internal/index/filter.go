package index

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// A filter tells which blocks may hold a key. It is a bloom filter for each block, all of one size
// and with one hash function, laid side by side: a hash picks a cell, which has a bit for each
// block. So one probe answers for the whole file. Few bits are set, and only their places are
// stored, which takes a quarter less room than a plain bloom filter that errs as often.
type filter struct {
	blocks, cells int
	// A bucket is a list of the bits that are set in 1<<shift cells.
	shift   int
	ends    []byte // of each bucket, 4 bytes each
	buckets []byte
}

const (
	blockBits = 12
	maxBlocks = 1 << blockBits
	// keysPerBucket weighs the bytes that each bucket adds against the time that it takes to read.
	keysPerBucket = 256
	maxShift      = 31 - blockBits
)

// filterKey joins a hash and the block that holds it.
func filterKey(hash uint64, block int) uint64 { return hash&^(maxBlocks-1) | uint64(block) }

func cellOf(hash uint64, cells int) uint64 {
	cell, _ := bits.Mul64(hash&^(maxBlocks-1), uint64(cells))
	return cell
}

// recentKeys spots most repeats of a key, so that a filter is sized for the distinct ones.
type recentKeys [1 << 12]uint64

func (r *recentKeys) isNew(key uint64) bool {
	slot := &r[key>>52]
	isNew := *slot != key || key == 0
	*slot = key
	return isNew
}

// appendFilter writes b.keys, which are mostly in the order of their blocks, and leaves them spoilt.
// A look-up of some other key finds a block wrongly len(b.keys)/cells times on average.
func (b *builder) appendFilter(dst []byte, blocks, cells int) []byte {
	cells = min(max(cells, 1), math.MaxInt32)
	shift := min(bits.Len(uint(cells*keysPerBucket*2/3/max(len(b.keys), 1))), maxShift)
	for i, key := range b.keys {
		b.keys[i] = cellOf(key, cells)<<blockBits | key%maxBlocks
	}
	b.sortByCell(bits.Len(uint(cells - 1)))
	keys := b.keys

	dst = appendNumber(appendNumber(appendNumber(dst, blocks), cells), shift)
	buckets := (cells-1)>>shift + 1
	ends := len(dst)
	dst = append(dst, make([]byte, 4*buckets)...)
	start := len(dst)
	var places []uint32
	for bucket := range buckets {
		places = places[:0]
		for first := uint64(bucket) << shift; len(keys) > 0 && keys[0]>>blockBits-first < 1<<shift; keys = keys[1:] {
			places = append(places, uint32(keys[0]>>blockBits-first)*uint32(blocks)+uint32(keys[0]%maxBlocks))
		}
		if !slices.IsSorted(places) {
			slices.Sort(places)
		}
		dst = appendList(dst, slices.Compact(places))
		binary.LittleEndian.PutUint32(dst[ends+4*bucket:], uint32(len(dst)-start))
	}
	return dst
}

// sortByCell is a radix sort. It is stable, so each cell's blocks stay in order.
func (b *builder) sortByCell(cellBits int) {
	const maxDigitBits = 12
	passes := (cellBits + maxDigitBits - 1) / maxDigitBits
	b.spare = slices.Grow(b.spare[:0], len(b.keys))[:len(b.keys)]
	for pass := range passes {
		digitBits := (cellBits + passes - 1) / passes
		shift, mask := uint(blockBits+pass*digitBits)&63, uint64(1<<digitBits-1)&(1<<maxDigitBits-1)
		from, to := b.keys, b.spare
		var next [1 << maxDigitBits]uint32
		for _, key := range from {
			next[key>>shift&mask]++
		}
		var sum uint32
		for digit, count := range next[:mask+1] {
			next[digit], sum = sum, sum+count
		}
		for _, key := range from {
			place := &next[key>>shift&mask]
			to[*place] = key
			*place++
		}
		b.keys, b.spare = to, from
	}
}

// filter reads the rest of the section.
func (in *input) filter() filter {
	f := filter{blocks: in.number(maxBlocks), cells: in.number(math.MaxInt32), shift: in.number(maxShift)}
	if f.cells == 0 {
		in.fail()
	}
	f.ends = in.take(4 * ((f.cells-1)>>f.shift + 1))
	f.buckets = in.take(len(in.data))
	return f
}

// lookUp calls found with each block that may hold the hash. If its bucket is unreadable, any may.
func (f *filter) lookUp(hash uint64, found func(block int)) {
	if !f.search(hash, found) {
		for block := range f.blocks {
			found(block)
		}
	}
}

func (f *filter) search(hash uint64, found func(block int)) (sound bool) {
	cell := cellOf(hash, f.cells)
	bucket := cell >> f.shift
	var start uint32
	if bucket > 0 {
		start = binary.LittleEndian.Uint32(f.ends[4*(bucket-1):])
	}
	end := binary.LittleEndian.Uint32(f.ends[4*bucket:])
	if start > end || int(end) > len(f.buckets) {
		return false
	}
	first := uint32(cell-bucket<<f.shift) * uint32(f.blocks)
	var list listReader
	list.open(f.buckets[start:end])
	for chunk := list.next(); chunk != nil; chunk = list.next() {
		from, _ := slices.BinarySearch(chunk, first)
		for _, place := range chunk[from:] {
			if place-first >= uint32(f.blocks) {
				return true
			}
			found(int(place - first))
		}
	}
	return !list.bad
}
