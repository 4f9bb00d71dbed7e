package dense

import (
	"bytes"
	"slices"

	"github.com/openwit/openwit/internal/fulltext"
	"github.com/openwit/openwit/internal/rowset"
)

// Containing gives those of the entries whose bytes hold needle, which is not empty. It searches
// runs of neighbouring entries as one piece of memory, which is far quicker than one at a time.
func (v *Vector) Containing(entries rowset.Set, needle []byte) rowset.Set {
	found := make(rowset.Set, len(entries))
	offsets := v.Text.Offsets
	for first, end := range entries.Runs {
		addContaining(found, offsets, first, end, v.Text.Data[offsets[first]:offsets[end]], needle)
	}
	return found
}

// MayContainFolded gives at least those of the entries that hold needle in any case. Case outside
// ASCII is left to the caller: it gives every entry that has such text.
func (v *Vector) MayContainFolded(entries rowset.Set, needle string) rowset.Set {
	// Pieces of about this size are put in lower case and searched while in the processor's cache.
	const pieceBytes = 16 << 10
	wanted, ascii := fulltext.FoldText(nil, []byte(needle))
	if !ascii {
		return slices.Clone(entries)
	}
	found := make(rowset.Set, len(entries))
	offsets := v.Text.Offsets
	var lower []byte
	for first, runEnd := range entries.Runs {
		for end := first; first < runEnd; first = end {
			end = min(runEnd, entryAt(offsets, first, offsets[first]+pieceBytes)+1)
			if lower, ascii = fulltext.FoldText(lower[:0], v.Text.Data[offsets[first]:offsets[end]]); ascii {
				addContaining(found, offsets, first, end, lower, wanted)
				continue
			}
			for entry := first; entry < end; entry++ {
				if lower, ascii = fulltext.FoldText(lower[:0], v.Text.At(int(entry))); !ascii || bytes.Contains(lower, wanted) {
					found.Add(entry)
				}
			}
		}
	}
	return found
}

// addContaining searches text, which stands for the entries from first up to end.
func addContaining(found rowset.Set, offsets []uint32, first, end uint32, text, needle []byte) {
	base := offsets[first]
	for entry := first; entry < end; entry++ {
		at := bytes.Index(text[offsets[entry]-base:], needle)
		if at < 0 {
			return
		}
		start := offsets[entry] + uint32(at)
		entry = entryAt(offsets, entry, start)
		if start+uint32(len(needle)) <= offsets[entry+1] {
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
