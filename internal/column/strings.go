package column

import "unsafe"

// Strings is a list of byte strings laid end to end. The zero value is an empty list.
type Strings struct {
	// Offsets has one entry more than there are strings, or none; string i is
	// Data[Offsets[i]:Offsets[i+1]].
	Offsets []uint32
	Data    []byte
}

// Len is the number of strings.
func (s *Strings) Len() int { return max(len(s.Offsets)-1, 0) }

// At returns string i without copying it.
func (s *Strings) At(i int) []byte { return s.Data[s.Offsets[i]:s.Offsets[i+1]] }

// String returns string i without copying it, so the list must not be reused while it is held.
func (s *Strings) String(i int) string {
	b := s.At(i)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Append adds a copy of value.
func (s *Strings) Append(value []byte) {
	s.Data = append(s.Data, value...)
	s.End()
}

// End makes the next string of whatever was appended to Data since the last one.
func (s *Strings) End() {
	if len(s.Offsets) == 0 {
		s.Offsets = append(s.Offsets, 0)
	}
	s.Offsets = append(s.Offsets, uint32(len(s.Data)))
}

// Size is the memory held, in bytes.
func (s *Strings) Size() int { return 4*cap(s.Offsets) + cap(s.Data) }
