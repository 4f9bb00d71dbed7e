package dense

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/searchsvc/query"
)

// Dictionary gives each distinct value a code, from 1 up. It holds either words or text. The zero
// value is ready to use.
type Dictionary struct {
	words []int64
	text  column.Strings
	// slots is an open-addressed table of the high half of a hash and a code.
	slots []uint64
}

// Len is the number of values.
func (d *Dictionary) Len() int { return len(d.words) + d.text.Len() }

// Size is the memory held, in bytes.
func (d *Dictionary) Size() int { return 8*cap(d.words) + d.text.Size() + 8*len(d.slots) }

// Text gives the code of a text, adding it if it is new.
func (d *Dictionary) Text(value []byte) uint32 {
	code, isNew := d.find(xxh3.Hash(value), func(entry int) bool { return bytes.Equal(d.text.At(entry), value) })
	if isNew {
		d.text.Append(value)
	}
	return code
}

// Word gives the code of a word, adding it if it is new.
func (d *Dictionary) Word(value int64) uint32 {
	var raw [8]byte
	binary.LittleEndian.PutUint64(raw[:], uint64(value))
	code, isNew := d.find(xxh3.Hash(raw[:]), func(entry int) bool { return d.words[entry] == value })
	if isNew {
		d.words = append(d.words, value)
	}
	return code
}

// AppendWord gives a word a code of its own, without looking whether it has one.
func (d *Dictionary) AppendWord(value int64) uint32 {
	d.words = append(d.words, value)
	return uint32(len(d.words))
}

// Entry gives the code of a vector's entry. Doubles that SQL holds equal share a code.
func (d *Dictionary) Entry(v *Vector, entry int) uint32 {
	if v.Type == query.Text {
		return d.Text(v.Text.At(entry))
	}
	word := v.Words[entry]
	if f := Float(word); v.Type == query.Float && f == 0 {
		word = 0
	} else if v.Type == query.Float && math.IsNaN(f) {
		word = Word(math.NaN())
	}
	return d.Word(word)
}

func (d *Dictionary) find(hash uint64, equal func(entry int) bool) (code uint32, isNew bool) {
	for 2*d.Len() >= len(d.slots) {
		d.grow()
	}
	tag, mask := hash>>32, uint64(len(d.slots)-1)
	for i := tag & mask; ; i = (i + 1) & mask {
		slot := d.slots[i]
		if slot == 0 {
			code = uint32(d.Len() + 1)
			d.slots[i] = tag<<32 | uint64(code)
			return code, true
		}
		if slot>>32 == tag && equal(int(uint32(slot))-1) {
			return uint32(slot), false
		}
	}
}

func (d *Dictionary) grow() {
	slots := make([]uint64, max(64, 2*len(d.slots)))
	mask := uint64(len(slots) - 1)
	for _, slot := range d.slots {
		if slot == 0 {
			continue
		}
		i := slot >> 32 & mask
		for slots[i] != 0 {
			i = (i + 1) & mask
		}
		slots[i] = slot
	}
	d.slots = slots
}

// Vector gives rows with these codes. It stays valid while the dictionary grows.
func (d *Dictionary) Vector(valueType query.Type, rowCodes []uint32) *Vector {
	v := &Vector{Type: valueType, Rows: len(rowCodes), Words: d.words, Text: d.text}
	v.SetCodes(rowCodes)
	return v
}
