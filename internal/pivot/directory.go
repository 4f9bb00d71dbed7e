package pivot

import (
	"slices"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/intern"
	"github.com/openwit/openwit/internal/schema"
)

// part is what one source has of a column.
type part struct {
	source uint32
	ref    batch.Ref
}

// keyEntry is a stored column that has a value in some selected row.
type keyEntry struct {
	key   schema.Key
	parts []part
	// rows counts the rows that have a value, and firstRow is the one that arrived first.
	rows     int
	firstRow uint32
	// textBytes is at least the length of its values, each counted for every row that has it.
	textBytes int
	// storedBytes is the size of its parts.
	storedBytes int
}

// readDirectory visits each batch once, so that building a column later touches only its values.
func (s *Selection) readDirectory() []keyEntry {
	var (
		labels  intern.Strings
		entries []keyEntry
		c       batch.Column
	)
	w := getWorkspace(s.rows)
	defer w.release()
	for i := range s.sources {
		src := &s.sources[i]
		for j := range src.Columns() {
			label := src.Label(j)
			code := labels.Add(label)
			if int(code) == len(entries) {
				entries = append(entries, keyEntry{key: label.Key()})
			}
			entry := &entries[code]
			if last := len(entry.parts) - 1; last >= 0 && entry.parts[last].source == uint32(i) {
				continue // No encoder repeats a label. Like Find, believe the first.
			}
			ref, size, before := src.Ref(j), int(src.Ref(j+1)-src.Ref(j)), entry.rows
			if src.Read(ref, &c); src.whole && before > 0 {
				entry.countWhole(&c, size)
			} else {
				w.add(src, &c, entry.key.Kind)
				entry.count(&w.cells)
				w.reset()
			}
			if entry.rows > before {
				entry.parts = append(entry.parts, part{uint32(i), ref})
				entry.storedBytes += size
			}
		}
	}
	return slices.DeleteFunc(entries, func(entry keyEntry) bool { return entry.rows == 0 })
}

// countWhole is a faster count, for a later part of so many bytes that is all selected.
func (entry *keyEntry) countWhole(c *batch.Column, size int) {
	if !c.Shared {
		entry.rows, entry.textBytes = entry.rows+c.Count, entry.textBytes+size
		return
	}
	for i := range c.Count {
		start, end := c.Rows(i)
		if entry.rows += end - start; !entry.key.Kind.IsFixed() {
			entry.textBytes += (end - start) * int(c.Number(i))
		}
	}
}

func (entry *keyEntry) count(c *cells) {
	if entry.rows == 0 && c.rows > 0 {
		entry.firstRow = c.pieces[0].row
	}
	entry.rows += c.rows
	if entry.key.Kind.IsFixed() {
		return
	}
	for _, p := range c.pieces {
		if c.shared {
			entry.textBytes += int(p.rows) * len(c.text(p, 0, 1))
		} else {
			entry.textBytes += len(c.text(p, 0, p.rows))
		}
	}
}

// overflowBound is at least the length of the overflow column, were every key to go there. That
// column repeats keys and shared values in each row, and escapes them.
func (s *Selection) overflowBound() int {
	const (
		longestEscape = len(`\u0000`)
		longestNumber = len(`-0.0000012345678901234567`)
	)
	var bound int
	var name []byte
	for _, entry := range s.directory() {
		if entry.key.Place == schema.Builtin {
			continue
		}
		name = appendMemberName(name[:0], entry.key)
		switch {
		case entry.key.Kind.IsFixed():
			bound += entry.rows * (len(name) + longestNumber)
		case entry.key.Kind == schema.JSON:
			bound += entry.rows*len(name) + entry.textBytes
		default:
			bound += entry.rows*(len(name)+len(`""`)) + longestEscape*entry.textBytes
		}
	}
	return bound + s.rows*len("}")
}

// textBound is at least the length of the longest text column that Set can build.
func (s *Selection) textBound() int {
	bound := s.overflowBound()
	for _, entry := range s.directory() {
		bound = max(bound, entry.storedBytes)
	}
	return bound
}
