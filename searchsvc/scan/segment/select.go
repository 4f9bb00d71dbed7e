package segment

import (
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/scan/dense"
)

// entriesPerRow is how many entries a dictionary may have for each row in question, and still be
// tested whole.
const entriesPerRow = 32

// Select gives the rows, among those given, whose value is not NULL and passes. It may return nil
// for no rows.
func (c *Column) Select(among rowset.Set, test dense.Test) (rowset.Set, error) {
	s, cached := c.segment, c.Cached()
	if file, isFile := s.source.(*fileSource); isFile && c.asStored && !cached {
		if found, done, err := file.selectByPage(c.origins[0].key, among, test); done || err != nil {
			return found, err
		}
	}
	view := s.View(among, cached)
	values, err := view.Read(c)
	if err != nil {
		return nil, err
	}
	return view.SegmentRows(values.Select(view.Selected, test)), nil
}

// selectByPage tests values where they lie, on the pages that have rows in question. It leaves to
// its caller the columns that are better read whole, and the few rows that are better picked out.
func (f *fileSource) selectByPage(key schema.Key, among rowset.Set, test dense.Test) (found rowset.Set, done bool, err error) {
	s := f.segment
	chunk, err := f.chunk(key)
	if err != nil {
		return nil, false, err
	}
	count, dictionary := s.Count(among), chunk.Dictionary
	// A sparse column would take far more room whole than its page or two.
	betterWhole := 2*count >= s.Rows && len(chunk.Pages) > 3
	var use func(page *dense.Page)
	switch {
	// Plain text is never read whole: that gains nothing, and a body column is tens of megabytes.
	case dictionary == nil && (!betterWhole || !key.Kind.IsFixed()):
		use = func(page *dense.Page) { page.SelectValues(found, among, test) }
	case dictionary == nil || count < FewRows || dictionary.Entries() > entriesPerRow*count:
		return nil, false, nil
	default:
		entries := test(dense.OfEntries(dictionary, key.Kind), rowset.Full(dictionary.Entries()))
		if entries.Empty() || betterWhole {
			return nil, entries.Empty(), nil
		}
		use = func(page *dense.Page) { page.SelectCodes(found, among, entries) }
	}
	s.examine(count)
	found = rowset.Borrow(len(among))
	return found, true, f.eachPage(key, among, use)
}
