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

// encode fills w.codes and a dictionary from the cells, or returns false if that would not pay.
func (w *workspace) encode(key schema.Key) bool {
	if key.Kind == schema.Bool || key.Kind == schema.SpanID {
		return false
	}
	// What rows share is never copied for each of them.
	always := len(w.runs) > 0
	switch key {
	case schema.Timestamp.Key, schema.ObservedTimestamp.Key, schema.EndTimestamp.Key, schema.RowID.Key, schema.BodyText.Key:
		return false
	case schema.SeriesID.Key:
		always = true
	}
	w.codes, _ = extend(w.codes[:0], w.values())
	if key.Kind.IsFixed() {
		return w.encodeWords(always)
	}
	return w.encodeTexts(always)
}

func (w *workspace) encodeWords(always bool) bool {
	table := &w.wordCodes
	table.Reset()
	for i, word := range w.words {
		if i > 0 && word == w.words[i-1] {
			w.codes[i] = w.codes[i-1]
		} else {
			w.codes[i] = table.Add(word)
		}
		if entries := len(table.Values); (i == wordTrial && entries > wordTrial*3/4 || entries > maxWordEntries) && !always {
			return false
		}
	}
	return always || len(table.Values) <= len(w.words)/2
}

func (w *workspace) encodeTexts(always bool) bool {
	table := &w.textCodes
	table.Reset()
	for i, text := range w.texts {
		if i == textTrial && table.Values.Len() > textTrial-minRepeats && !always {
			return false
		}
		w.codes[i] = table.Add(text)
	}
	return always || textsRepeat(table.Values.Len(), len(table.Values.Data), len(w.texts))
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
