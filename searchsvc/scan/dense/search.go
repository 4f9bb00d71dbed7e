package dense

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/openwit/openwit/internal/fulltext"
	"github.com/openwit/openwit/internal/rowset"
)

// Containing gives those of the entries whose bytes hold needle, which is not empty. It searches
// runs of neighbouring entries as one piece of memory, which is far quicker than one at a time.
func (v *Vector) Containing(entries rowset.Set, needle []byte) rowset.Set {
	found := make(rowset.Set, len(entries))
	offsets, wanted := v.Text.Offsets, newFinder(needle)
	for first, end := range entries.Runs {
		wanted.addContaining(found, offsets, first, end, v.Text.Data[offsets[first]:offsets[end]])
	}
	return found
}

// MayContainFolded gives at least those of the entries that hold needle in any case. Case outside
// ASCII is left to the caller: it gives every entry that has such text.
func (v *Vector) MayContainFolded(entries rowset.Set, needle string) rowset.Set {
	// Pieces of about this size are put in lower case and searched while in the processor's cache.
	const pieceBytes = 16 << 10
	folded, ascii := fulltext.FoldText(nil, []byte(needle))
	if !ascii {
		return slices.Clone(entries)
	}
	if !bytes.ContainsFunc(folded, unicode.IsLetter) {
		return v.Containing(entries, folded)
	}
	found := make(rowset.Set, len(entries))
	offsets, wanted := v.Text.Offsets, newFinder(folded)
	var lower []byte
	var end uint32
	for first, runEnd := range entries.Runs {
		for ; first < runEnd; first = end {
			end = min(runEnd, entryAt(offsets, first, offsets[first]+pieceBytes)+1)
			if lower, ascii = fulltext.FoldText(lower[:0], v.Text.Data[offsets[first]:offsets[end]]); ascii {
				wanted.addContaining(found, offsets, first, end, lower)
				continue
			}
			for entry := first; entry < end; entry++ {
				if lower, ascii = fulltext.FoldText(lower[:0], v.Text.At(int(entry))); !ascii || bytes.Contains(lower, folded) {
					found.Add(entry)
				}
			}
		}
	}
	return found
}

// finder looks for a needle from its rarest byte. bytes.Index goes by the first, and crawls when
// that is common.
type finder struct{ head, tail []byte }

// commonBytes lists the bytes of logs, from the most frequent on.
const commonBytes = " e0t1ao.rin2sc3/l:d456789-pum"

func newFinder(needle []byte) finder {
	rarity := func(at int) uint { return uint(strings.IndexByte(commonBytes, needle[at])) }
	rarest := 0
	// A tail of one or two bytes would be found too often.
	for at := 1; at < len(needle)-2; at++ {
		if rarity(at) > rarity(rarest) {
			rarest = at
		}
	}
	return finder{needle[:rarest], needle[rarest:]}
}

func (f finder) index(text []byte) int {
	for from := len(f.head); from <= len(text); from++ {
		at := bytes.Index(text[from:], f.tail)
		if at < 0 {
			break
		}
		if from += at; bytes.HasSuffix(text[:from], f.head) {
			return from - len(f.head)
		}
	}
	return -1
}

// addContaining searches text, which stands for the entries from first up to end.
func (f finder) addContaining(found rowset.Set, offsets []uint32, first, end uint32, text []byte) {
	base := offsets[first]
	for entry := first; entry < end; entry++ {
		at := f.index(text[offsets[entry]-base:])
		if at < 0 {
			return
		}
		start := offsets[entry] + uint32(at)
		entry = entryAt(offsets, entry, start)
		if start+uint32(len(f.head)+len(f.tail)) <= offsets[entry+1] {
			found.Add(entry)
		}
	}
}

// entryAt finds the entry, at or after from, that holds a byte. It is usually near.
func entryAt(offsets []uint32, from, position uint32) uint32 {
	for step := uint32(16); step > 0; step /= 4 {
		for int(from+step) < len(offsets) && offsets[from+step] <= position {
			from += step
		}
	}
	return from
}
