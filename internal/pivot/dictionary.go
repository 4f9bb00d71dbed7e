package pivot

import "github.com/openwit/openwit/internal/schema"

const (
	// textTrial is the number of values after which a text column must have shown minRepeats. Among
	// that many draws from a few million ids there are already dozens, and that is about as many ids
	// as can repeat enough within one file.
	textTrial  = 16 << 10
	minRepeats = 8
	// idBytes is the greatest average length at which a text counts as an id or a label.
	idBytes = 64

	// wordTrial is the number of values after which a quarter of a number column must be repeats.
	wordTrial = 8 << 10
	// maxWordEntries is where codes are no longer much narrower than the numbers themselves.
	maxWordEntries = 1 << 16
)

// encode fills w.codes and a dictionary from the ranked cells, or returns false if that would not pay.
func (w *workspace) encode(key schema.Key) bool {
	if key.Kind == schema.Bool || key.Kind == schema.SpanID {
		return false
	}
	switch key {
	case schema.Timestamp.Key, schema.ObservedTimestamp.Key, schema.EndTimestamp.Key, schema.RowID.Key, schema.BodyText.Key:
		return false
	}
	w.codes = resize(w.codes, w.rows)
	if key.Kind.IsFixed() {
		w.wordCodes.Reset()
	} else {
		w.textCodes.Reset()
	}
	switch {
	case w.shared: // What rows share is never copied for each of them.
		w.encodeShared(key.Kind)
		return true
	case key.Kind.IsFixed():
		return w.encodeWords(key == schema.SeriesID.Key)
	}
	return w.encodeTexts()
}

func (w *workspace) encodeShared(kind schema.Kind) {
	var code uint32
	for i, p := range w.pieces {
		switch {
		case i > 0 && p.value == w.pieces[i-1].value:
		case kind.IsFixed():
			code = w.wordCodes.Add(w.numbers[p.value])
		default:
			code = w.textCodes.AddPrefix(w.texts[p.text][w.numbers[p.value]:], len(w.text(p, 0, 1)))
		}
		fill(w.codes[p.row:][:p.rows], code)
	}
}

func (w *workspace) encodeWords(always bool) bool {
	table, seen := &w.wordCodes, 0
	for _, p := range w.pieces {
		codes := w.codes[p.row:][:p.rows]
		for i, word := range w.numbers[p.value:][:p.rows] {
			codes[i] = table.Add(word)
		}
		seen += len(codes)
		entries := len(table.Values)
		if (crosses(seen, len(codes), wordTrial) && entries > seen*3/4 || entries > maxWordEntries) && !always {
			return false
		}
	}
	return always || len(table.Values) <= w.rows/2
}

func (w *workspace) encodeTexts() bool {
	table, seen := &w.textCodes, 0
	for _, p := range w.pieces {
		codes, text, offsets := w.codes[p.row:][:p.rows], w.texts[p.text], w.numbers[p.value:][:p.rows+1]
		for i := range codes {
			codes[i] = table.AddPrefix(text[offsets[i]:], int(offsets[i+1]-offsets[i]))
		}
		seen += len(codes)
		if crosses(seen, len(codes), textTrial) && !textsMayRepeat(table.Values.Len(), len(table.Values.Data), seen) {
			return false
		}
	}
	return textsRepeat(table.Values.Len(), len(table.Values.Data), w.rows)
}

// crosses reports whether the values just added took those seen to the end of a trial.
func crosses(seen, added, trial int) bool { return seen >= trial && seen-added < trial }

// textsMayRepeat is textsRepeat for a trial. It asks more of long texts, since a dictionary that is
// given up late has held a second copy of them.
func textsMayRepeat(entries, bytes, values int) bool {
	if bytes > entries*idBytes {
		return entries <= values*3/4
	}
	return entries <= values-minRepeats
}

// textsRepeat reports whether a dictionary of so many entries and bytes pays for so many values.
// Ids are grouped and filtered by, so a few repeats are enough. Long texts are mostly fetched a few
// rows at a time, for which the whole dictionary must be read, so they need many.
func textsRepeat(entries, bytes, values int) bool {
	if bytes > entries*idBytes {
		return entries <= values/4
	}
	return entries < values-values/16
}
