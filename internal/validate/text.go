package validate

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata"
)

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
