package index

import (
	"encoding/binary"
	"math/bits"

	"github.com/openwit/openwit/internal/rowset"
)

// The words that no shape spells out are keys of a filter over blocks of rows.
//
// A long word is filed under its head alone, so that the start of an id finds it at no more cost.
// Where many words share a head, as serial numbers do, each is filed under its whole hash, and the
// head is filed as crowded.
const (
	headBytes = 8
	// minNumberLength is the shortest word with a digit that is filed. Shorter ones are in every block.
	minNumberLength = 4
	// maxTokenKeys bounds the memory of a build. The blocks past it are not filtered.
	maxTokenKeys = 4 << 20

	minBlockShift = 12
	maxTextBlocks = 256

	crowdedSalt = 0x5851f42d4c957f2d
	// colourHash is filed for text without a shape that has a colour code.
	colourHash = 0x2545f4914f6cdd1d
)

func blockShift(rows int) uint {
	return uint(max(minBlockShift, bits.Len(uint(max(rows-1, 0)/maxTextBlocks))))
}

func mix(word uint64) uint64 {
	word *= 0x9e3779b97f4a7c15
	return (word ^ word>>32) * 0xd6e8feb86659fd93
}

// hashHead hashes the first bytes of a word, ignoring ASCII case. It never gives 0.
func hashHead(word []byte) uint64 {
	if cap(word) < headBytes {
		word = append(make([]byte, 0, headBytes), word...)
	}
	head := binary.LittleEndian.Uint64(word[:headBytes]) | 0x20*ones
	return mix(head << (uint(64-8*min(len(word), headBytes)) & 63))
}

// hashLong hashes all of a word that is no shorter than a head, ignoring ASCII case.
func hashLong(word []byte) uint64 {
	hash := uint64(len(word))
	for at := 0; at < len(word)-8; at += 8 {
		hash = bits.RotateLeft64(mix(hash^(binary.LittleEndian.Uint64(word[at:])|0x20*ones)), 32)
	}
	return mix(hash ^ (binary.LittleEndian.Uint64(word[len(word)-8:]) | 0x20*ones))
}

func hashCrowded(head uint64) uint64 { return mix(head ^ crowdedSalt) }

// hashAddress hashes the three numbers that some text ends with, if it ends as ".0.20.255" does.
// Each is too short to be filed, but together they pick out an IP address.
func hashAddress(text []byte) (hash uint64, found bool) {
	at := len(text) - 1
	for range 3 {
		end := at
		for ; at >= 0 && end-at < 3 && text[at]-'0' < 10; at-- {
			hash = hash<<4 | uint64(text[at]-'0')
		}
		if at == end || at < 0 || text[at] != '.' {
			return 0, false
		}
		hash, at = hash<<4|0xf, at-1
	}
	return mix(hash), true
}

// tokenKeys gathers the keys of one column.
type tokenKeys struct {
	block int
	// filtered is the number of blocks whose keys are all here.
	filtered int
	keys     []uint64
	// byLength counts the keys of short numbers, which may be left out, by their length, and all
	// other keys under 0. A key holds that length in the bits that its block's number leaves free.
	byLength [headBytes]int
	recent   recentKeys
	heads    [1 << headStateBits]headState
}

const (
	lengthBitsShift = 8
	headStateBits   = 12
)

// headState is the last long word that was seen with some head.
type headState struct {
	head, word uint64
	// key is where the word was last filed, in a key that stands for no other word, unless crowded.
	key     uint32
	block   uint16
	crowded bool
}

func (k *tokenKeys) add(hash uint64, shortNumber int) {
	if key := filterKey(hash, k.block|shortNumber<<lengthBitsShift); k.recent.isNew(key) {
		k.push(key)
	}
}

func (k *tokenKeys) push(key uint64) {
	if len(k.keys) >= maxTokenKeys {
		k.filtered = min(k.filtered, k.block)
		return
	}
	k.keys = append(k.keys, key)
	k.byLength[key>>lengthBitsShift%headBytes]++
}

// addNumber files a word of ASCII that has a digit.
func (k *tokenKeys) addNumber(word []byte) {
	if len(word) >= headBytes {
		k.addLong(word)
	} else if len(word) >= minNumberLength {
		k.add(hashHead(word), len(word))
	}
}

// addAddress takes text up to the end of a word.
func (k *tokenKeys) addAddress(text []byte) {
	if hash, found := hashAddress(text); found {
		k.add(hash, 0)
	}
}

// addWord files a word that is folded, or is ASCII.
func (k *tokenKeys) addWord(word []byte) {
	if len(word) >= headBytes {
		k.addLong(word)
	} else {
		k.add(hashHead(word), 0)
	}
}

func (k *tokenKeys) addLong(text []byte) {
	head, word, block := hashHead(text), hashLong(text), uint16(k.block)
	state := &k.heads[head>>(64-headStateBits)]
	switch {
	case len(k.keys) >= maxTokenKeys-2:
		k.filtered = min(k.filtered, k.block)
	case state.head == head && (state.crowded || state.word != word):
		if !state.crowded {
			// Left under the head, the first word would be found by a search for any of the others.
			k.keys[state.key] = filterKey(state.word, int(state.block))
			k.push(filterKey(hashCrowded(head), int(state.block)))
		}
		if state.block != block {
			k.push(filterKey(hashCrowded(head), k.block))
		}
		state.crowded, state.block = true, block
		k.add(word, 0)
	case state.crowded && state.block == block:
		k.add(head, 0)
	case state.head != head || state.block != block:
		*state = headState{head: head, word: word, key: uint32(len(k.keys)), block: block}
		k.push(filterKey(head, k.block))
	}
}

// appendTokens writes the filter. Short numbers are mostly sizes, ports and durations: many, and
// seldom looked for. They are kept, longest first, only while the filter stays small.
func (b *builder) appendTokens(dst []byte, k *tokenKeys, values, textBytes int) []byte {
	const (
		// A look-up reads one block in 1<<precision in vain, and a key takes precision+2 bits.
		minPrecision, maxPrecision = 4, 9
		freeKeys                   = 4096
	)
	shortest, kept := headBytes, k.byLength[0]
	for shortest > minNumberLength && (k.byLength[shortest-1] <= values/16 || kept+k.byLength[shortest-1] <= freeKeys+values*3/4) {
		shortest--
		kept += k.byLength[shortest]
	}
	b.keys = k.keys[:0]
	for _, key := range k.keys {
		if length := int(key % maxBlocks >> lengthBitsShift); length == 0 || length >= shortest {
			b.keys = append(b.keys, filterKey(key, int(key%maxTextBlocks)))
		}
	}
	// The filter may take a bit for each two bytes of text.
	precision := min(max(textBytes/2/max(kept, 1)-2, minPrecision), maxPrecision)
	if kept <= freeKeys {
		precision = maxPrecision
	}
	blocks := (b.rows-1)>>blockShift(b.rows) + 1
	dst = appendNumber(appendNumber(dst, shortest), min(k.filtered, blocks))
	return b.appendFilter(dst, blocks, kept<<precision/blocks)
}

// blockSet is a set of a text index's blocks.
type blockSet [maxTextBlocks / 64]uint64

var everyBlock = blockSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}

func (s blockSet) empty() bool { return s == blockSet{} }

func (s blockSet) and(other blockSet) blockSet {
	rowset.Set(s[:]).And(other[:])
	return s
}

func (s blockSet) or(other blockSet) blockSet {
	rowset.Set(s[:]).Or(other[:])
	return s
}

// tokenFilter reads what tokenKeys gathered.
type tokenFilter struct {
	filter
	shortestNumber int
	unfiltered     blockSet
}

func (in *input) tokenFilter() tokenFilter {
	f := tokenFilter{shortestNumber: in.number(headBytes)}
	filtered := in.number(maxTextBlocks)
	if f.filter = in.filter(); f.blocks > maxTextBlocks {
		in.fail()
		return f
	}
	rowset.Set(f.unfiltered[:]).AddRange(uint32(filtered), uint32(f.blocks))
	return f
}

func (f *tokenFilter) withHash(hash uint64) blockSet {
	blocks := f.unfiltered
	f.lookUp(hash, func(block int) { rowset.Set(blocks[:]).Add(uint32(block)) })
	return blocks
}

// withWord gives the blocks that may hold a folded word outside their shapes.
func (f *tokenFilter) withWord(word []byte) blockSet {
	if len(word) < f.shortestNumber && traitsOf(word)&hasDigit != 0 {
		return everyBlock
	}
	blocks := f.withHash(hashHead(word))
	if len(word) >= headBytes {
		blocks = blocks.or(f.withHash(hashLong(word)))
	}
	return blocks
}

// withPrefix is withWord for the words that begin with some folded text.
func (f *tokenFilter) withPrefix(prefix []byte) blockSet {
	if len(prefix) < headBytes {
		return everyBlock
	}
	hash := hashHead(prefix)
	return f.withHash(hash).or(f.withHash(hashCrowded(hash)))
}

// piece is a folded word, or part of one, that a search looks for in slots.
type piece struct {
	text []byte
	// traits has every bit if no slot can hold the piece.
	traits traits
	filter *tokenFilter
	// What the filter said, once it has been asked.
	word, prefix *blockSet
	// address, unless nil, is the blocks that may hold the address that the piece ends.
	address *blockSet
}

func (f *tokenFilter) piece(text []byte) *piece {
	p := &piece{text: text, traits: ^traits(0), filter: f}
	if isASCIIWord(text) {
		p.traits = traitsOf(text)
	}
	return p
}

// follows tells the piece what text ends with it.
func (p *piece) follows(text []byte) {
	if hash, found := hashAddress(text); found {
		p.address = new(p.filter.withHash(hash))
	}
}

// blocks gives the blocks that may hold the piece as a word or, if open, as the start of one.
func (p *piece) blocks(open bool) blockSet {
	if open {
		if p.prefix == nil {
			p.prefix = new(p.filter.withPrefix(p.text))
		}
		return *p.prefix
	}
	if p.word == nil {
		p.word = new(p.filter.withWord(p.text))
	}
	return *p.word
}

// spellable is the quick part of within.
func (p *piece) spellable(slot traits) bool { return p.traits&alphabet&^slot == 0 }

// within gives the blocks in which a slot may hold the piece. The token may go on past an end of
// the piece that is open.
func (p *piece) within(slot traits, openStart, openEnd bool) blockSet {
	longer := slot.hasLengthFrom(len(p.text) + 1)
	switch {
	case p.traits == ^traits(0) || !p.spellable(slot):
	case longer && openStart:
		return everyBlock
	case longer && openEnd:
		return p.blocks(true)
	case p.traits&^slot == 0:
		return p.blocks(false)
	}
	return blockSet{}
}

// asAddress narrows within, for a slot that is known to have the piece's dots before it.
func (p *piece) asAddress(slot traits, openEnd bool) blockSet {
	if p.address == nil || openEnd && slot.hasLengthFrom(len(p.text)+1) {
		return everyBlock
	}
	return *p.address
}
