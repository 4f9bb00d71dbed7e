package segment

import (
	"cmp"
	"slices"
	"sync"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/parquetfile"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/cache"
	"github.com/openwit/openwit/searchsvc/scan/dense"
)

func (f *fileSource) mayHave(key schema.Key, rows []uint32) bool {
	layout := f.segment.layout.Load()
	id, found := layout.ids[key]
	return found && layout.file.MayHaveValue(id, rows)
}

func (f *fileSource) gather(into *dense.Gatherer, key schema.Key, rows []uint32) error {
	if !f.mayHave(key, rows) {
		return nil
	}
	chunk, err := f.chunk(key)
	if chunk == nil {
		return err
	}
	var rowCodes []uint32
	if chunk.Dictionary != nil {
		rowCodes = make([]uint32, len(rows))
	}
	for done := 0; done < len(rows); {
		number, _ := slices.BinarySearch(chunk.Pages, rows[done]+1)
		number--
		count, _ := slices.BinarySearch(rows[done:], chunk.Pages[number+1])
		onPage := rows[done : done+count]
		if rowCodes != nil {
			err = f.pickCodes(rowCodes[done:], key, chunk, number, onPage)
		} else {
			err = f.usePage(key, chunk, number, func(page *dense.Page) { into.Take(done, page, onPage) })
		}
		if err != nil {
			return err
		}
		done += count
	}
	if rowCodes != nil {
		into.TakeCodes(rowCodes, chunk.Dictionary.Words, chunk.Dictionary.Text)
	}
	return nil
}

func (f *fileSource) pickCodes(dst []uint32, key schema.Key, chunk *parquetfile.Chunk, number int, rows []uint32) error {
	page, err := load(f.segment, f.segment.columnKey(cachedCodePage, key, number), func() (*parquetfile.CodePage, error) {
		return chunk.ReadCodes(f.segment.ctx, f.object(), number)
	})
	if err == nil {
		err = page.Pick(dst, rows)
	}
	if err != nil {
		return f.failed(err)
	}
	return nil
}

func (f *fileSource) page(key schema.Key, chunk *parquetfile.Chunk, number int) (*dense.Page, error) {
	return load(f.segment, f.segment.columnKey(cachedPage, key, number), func() (*dense.Page, error) {
		values, err := f.readPages(chunk, number, number+1)
		if err != nil {
			return nil, err
		}
		return dense.NewPage(values, key.Kind, chunk.Dictionary != nil), nil
	})
}

// sparePages holds the memory of pages that were used once: words, and then text.
var sparePages [2]sync.Pool

// touched marks in the cache a page that has been used once.
type touched struct{}

func (touched) Size() int { return 0 }

// usePage lends a page of a column that has no dictionary. A page is cached only when it is wanted
// again: most that hold a query's few rows never are, and fresh memory costs as much as decoding.
func (f *fileSource) usePage(key schema.Key, chunk *parquetfile.Chunk, number int, use func(*dense.Page)) error {
	s := f.segment
	cacheKey := s.columnKey(cachedPage, key, number)
	if _, seen := cache.Peek[cache.Value](s.reader.Cache, cacheKey); seen {
		page, err := f.page(key, chunk, number)
		if err == nil {
			use(page)
		}
		return err
	}
	s.reader.Cache.Put(cacheKey, touched{})
	pool := &sparePages[0]
	if !key.Kind.IsFixed() {
		pool = &sparePages[1]
	}
	spare, _ := pool.Get().(*column.Vector)
	values, err := chunk.ReadReusing(s.ctx, f.object(), number, number+1, cmp.Or(spare, &column.Vector{}))
	if err != nil {
		return f.failed(err)
	}
	use(dense.NewPage(values, key.Kind, false))
	pool.Put(values)
	return nil
}

// eachPage visits the pages of a column that cover any of the rows.
func (f *fileSource) eachPage(key schema.Key, rows rowset.Set, visit func(*dense.Page)) error {
	chunk, err := f.chunk(key)
	if chunk == nil {
		return err
	}
	for number, end := range chunk.Pages[1:] {
		if !rows.AnyInRange(chunk.Pages[number], end) {
			continue
		}
		page, err := f.page(key, chunk, number)
		if err = cmp.Or(err, f.segment.Err()); err != nil {
			return err
		}
		visit(page)
	}
	return nil
}
