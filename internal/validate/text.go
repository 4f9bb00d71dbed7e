package validate

import (
	"encoding/binary"
	"slices"
	"strconv"
	"unicode/utf8"
	"unsafe"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata"
)

// isUTF8 is utf8.ValidString with fewer branches for short ASCII, whose changing lengths make them
// hard to predict. Its loads overlap where the text is shorter than they are together.
func isUTF8(s string) bool {
	const tops = 0x8080808080808080
	b := unsafe.Slice(unsafe.StringData(s), len(s))
	var seen uint64
	switch last := len(b) - 8; {
	case last >= 0:
		load := func(at int) uint64 { return binary.LittleEndian.Uint64(b[min(at, last):]) }
		for at := 0; at < len(b); at += 32 {
			seen |= load(at) | load(at+8) | load(at+16) | load(at+24)
		}
	case len(b) >= 4:
		seen = uint64(binary.LittleEndian.Uint32(b) | binary.LittleEndian.Uint32(b[len(b)-4:]))
	case len(b) > 0:
		seen = uint64(b[0] | b[len(b)/2] | b[len(b)-1])
	}
	return seen&tops == 0 || utf8.ValidString(s)
}

// repair turns each byte that is not UTF-8 into U+FFFD.
func repair(s string) string { return string([]rune(s)) }

// repairKeys repairs the keys of m, keeping their order, and returns how many it changed. Keys that
// differed still differ: a repaired key whose name is taken gets "#2", "#3" and so on.
func repairKeys(m pcommon.Map) int {
	var broken []string
	uses := make(map[string]int, m.Len())
	for key := range m.All() {
		if utf8.ValidString(key) {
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
