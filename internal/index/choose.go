package index

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

const (
	// minValues is where reading a column begins to cost more than reading an index of it.
	minValues = 256
	// A dictionary below these sizes is searched about as quickly as an index is opened.
	minBloomEntries = 4096
	minTextBytes    = 512 << 10
	// rowsPerRun is how long a column's runs of one value must be for bitmaps to cost next to nothing.
	rowsPerRun = 512
	// idBytes is the greatest average length of an id or a label.
	idBytes = 64
	// samples is how many values are looked at to tell what a column holds.
	samples = 64
)

// fits reports whether a column of some type can have an index of this kind.
func (k Kind) fits(values schema.Kind) bool {
	switch k {
	case ZoneMap:
		return values.IsFixed()
	case BloomFilter:
		// Equal doubles can differ in their bits.
		return values != schema.Double
	case FullText, JSONObjects:
		return values == schema.String || values == schema.JSON
	}
	return true
}

// choose lists the indexes that are worth their bytes.
func choose(c *column.Column) []Kind {
	switch c.Key {
	case schema.BodyText.Key:
		return []Kind{FullText, JSONObjects}
	case schema.Timestamp.Key, schema.RowID.Key:
		return []Kind{ZoneMap}
	case schema.Service.Key, schema.Level.Key, schema.Status.Key:
		return []Kind{Bitmap}
	}
	switch {
	case c.Kind == schema.TraceID, c.Kind == schema.SpanID:
		return []Kind{BloomFilter}
	case c.Count() < minValues, c.Kind == schema.Bytes, c.Kind == schema.Bool, c.Kind == schema.JSON && c.Key != schema.Events.Key:
		return nil
	case c.Codes != nil && c.Kind != schema.Time && c.Text.Size() < minTextBytes && hasLongRuns(&c.Vector):
		return []Kind{Bitmap}
	case c.Kind == schema.Int && c.Place != schema.Builtin && holdsNumericIDs(c):
		return []Kind{ZoneMap, BloomFilter}
	case c.Kind.IsFixed():
		return []Kind{ZoneMap}
	case !holdsProse(&c.Text):
		if c.Codes == nil || c.Entries() >= minBloomEntries {
			return []Kind{BloomFilter}
		}
	case c.Codes == nil || len(c.Text.Data) >= minTextBytes:
		return []Kind{FullText}
	}
	return nil
}

func hasLongRuns(v *column.Vector) bool {
	left := 1 + v.Count()/rowsPerRun
	if len(v.Present) > left || v.Entries() > min(left, maxBitmaps) {
		return false
	}
	for range runsOf(v) {
		if left--; left < 0 {
			return false
		}
	}
	return true
}

// holdsProse tells text that is searched by its words from text that is looked up whole.
func holdsProse(texts *column.Strings) bool {
	if len(texts.Data) > idBytes*texts.Len() {
		return true
	}
	spaces := 0
	for i := range samples {
		spaces += bytes.Count(texts.At(i*texts.Len()/samples), []byte(" "))
	}
	return spaces >= 2*samples
}

// holdsNumericIDs tells ids from measures, which nobody looks up by equality. Ids are large and of
// much the same width, where measures spread over orders of magnitude.
func holdsNumericIDs(c *column.Column) bool {
	const minIDBits = 21
	if c.Codes != nil && c.Entries() < minBloomEntries {
		return false
	}
	if strings.HasSuffix(strings.ToLower(c.Name), "id") {
		return true
	}
	var widths [samples]int
	for i := range widths {
		word := c.Words[i*len(c.Words)/samples]
		widths[i] = bits.Len64(uint64(word ^ word>>63))
	}
	slices.Sort(widths[:])
	median := widths[samples/2]
	return median >= minIDBits && widths[samples-1]-median <= 1
}
