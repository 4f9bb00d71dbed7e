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
	// textBytes is the length of an attribute's values, each counted for every row that has it.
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
			ref := src.Ref(j)
			src.Read(ref, &c)
			if before := entry.rows; s.count(entry, src, &c) > before {
				entry.parts = append(entry.parts, part{uint32(i), ref})
				entry.storedBytes += int(src.Ref(j+1) - ref)
			}
		}
	}
	return slices.DeleteFunc(entries, func(entry keyEntry) bool { return entry.rows == 0 })
}

// count adds a column's selected values to an entry, and returns the entry's rows.
func (s *Selection) count(entry *keyEntry, src *source, c *batch.Column) int {
	isText := entry.key.Place != schema.Builtin && !entry.key.Kind.IsFixed()
	if src.whole && !c.Shared && entry.rows > 0 {
		entry.rows += c.Count
		for i := 0; isText && i < c.Count; i++ {
			entry.textBytes += int(c.Number(i))
		}
		return entry.rows
	}
	for i := range c.Count {
		start, end := c.Rows(i)
		rows := end - start
		if !src.whole || entry.rows == 0 {
			rows = 0
			for row := start; row < end; row++ {
				if located, ok := s.locate(src, row); ok {
					if entry.rows+rows == 0 {
						entry.firstRow = located
					}
					rows++
				}
			}
		}
		entry.rows += rows
		if isText {
			entry.textBytes += rows * int(c.Number(i))
		}
	}
	return entry.rows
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
		if entry.key.Kind.IsFixed() {
			bound += entry.rows * (len(name) + longestNumber)
		} else {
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
