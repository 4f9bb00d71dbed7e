package dense

import "github.com/openwit/openwit/internal/rowset"

const (
	// maxMasks is the most codes, NULL included, for which a vector keeps the set of each one's rows.
	maxMasks = 16
	// minMaskedRows leaves out the vectors that are too small to gain, most of which serve one query.
	minMaskedRows = 16 << 10
)

func (v *Vector) hasMasks() bool {
	_, byByte := v.codes.(narrow[uint8])
	return byByte && v.Entries() < maxMasks && v.Rows >= minMaskedRows
}

// codeMasks gives the rows of each code, for a vector that hasMasks.
func (v *Vector) codeMasks() []rowset.Set {
	v.masksOnce.Do(func() {
		v.masks = make([]rowset.Set, v.Entries()+1)
		for code := range v.masks {
			v.masks[code] = rowset.New(v.Rows)
		}
		rowCodes := v.codes.(narrow[uint8])
		for i := range v.masks[0] {
			var words [maxMasks]uint64
			bit := uint64(1)
			for _, code := range rowCodes[i*64 : min(i*64+64, len(rowCodes))] {
				words[code%maxMasks] |= bit
				bit <<= 1
			}
			for code, mask := range v.masks {
				mask[i] = words[code]
			}
		}
	})
	return v.masks
}

func (v *Vector) whereByMasks(among, entries rowset.Set) rowset.Set {
	found, masks := rowset.Borrow(len(among)), v.codeMasks()
	for entry := range entries.All {
		found.Or(masks[entry+1])
	}
	found.And(among)
	return found
}
