package validate

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata"
)

// isClean reports whether s is UTF-8 with no NUL. Nearly all text is ASCII, which it passes eight
// bytes at a time: only NUL and bytes past ASCII leave a top bit in x|(x-ones).
func isClean(s string) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	b := unsafe.Slice(unsafe.StringData(s), len(s))
	var x, marks uint64
	switch n := len(b); {
	case n >= 8:
		x = binary.LittleEndian.Uint64(b[n-8:])
		for ; len(b) > 16; b = b[16:] {
			y, z := binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[8:])
			marks |= y | (y - ones) | z | (z - ones)
		}
		if len(b) > 8 {
			y := binary.LittleEndian.Uint64(b)
			marks |= y | (y - ones)
		}
	case n >= 4:
		x = uint64(binary.LittleEndian.Uint32(b))<<32 | uint64(binary.LittleEndian.Uint32(b[n-4:]))
	case n > 0:
		x = ones&^0xffffff | uint64(b[0])<<16 | uint64(b[n/2])<<8 | uint64(b[n-1])
	default:
		return true
	}
	return (marks|x|(x-ones))&tops == 0 || strings.IndexByte(s, 0) < 0 && utf8.ValidString(s)
}

// repair turns each NUL, and each byte that is not UTF-8, into U+FFFD.
func repair(s string) string {
	return strings.Map(func(r rune) rune {
		if r == 0 {
			return utf8.RuneError
		}
		return r
	}, s)
}

// repairKeys repairs the keys of m, keeping their order, and returns how many it changed. Keys that
// differed still differ: a repaired key whose name is taken gets "#2", "#3" and so on.
func repairKeys(m pcommon.Map) int {
	var broken []string
	uses := make(map[string]int, m.Len())
	for key := range m.All() {
		if isClean(key) {
			uses[key] = 1
		} else {
			broken = append(broken, key)
		}
	}
	repaired := len(broken)

	slices.Sort(broken) // so that the names do not depend on the order of the attributes
	names := make(map[string]string, len(broken))
	for _, key := range slices.Compact(broken) {
		base := repair(key)
		name := base
		for uses[name] > 0 {
			uses[base]++
			name = base + "#" + strconv.Itoa(uses[base])
		}
		uses[name], names[key] = 1, name
	}

	var rebuilt xpdata.MapBuilder
	rebuilt.EnsureCapacity(m.Len())
	for key, value := range m.All() {
		if name, found := names[key]; found {
			key = name
		}
		value.MoveTo(rebuilt.AppendEmpty(key))
	}
	rebuilt.UnsafeIntoMap(m)
	return repaired
}
