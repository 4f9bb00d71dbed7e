package index

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"
	bleve "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	zap "github.com/blevesearch/zapx/v17"

	"github.com/openwit/openwit/internal/rowset"
)

const wordsField = "words"

// buildDictionary makes a bleve segment with one document for each shape.
func buildDictionary(table *shapeTable) ([]byte, error) {
	if len(table.words) == 0 {
		return nil, nil
	}
	// Nothing is ranked, so every word shares one entry without a frequency or positions.
	occurrence := &bleve.TokenFreq{}
	documents := make([]bleve.Document, len(table.shapes))
	var start uint32
	for i, shape := range table.shapes {
		words := make(bleve.TokenFrequencies, shape.wordsEnd-start)
		for _, word := range table.words[start:shape.wordsEnd] {
			words[table.vocabulary.Values.String(int(word))] = occurrence
		}
		documents[i] = &document{
			id:    field{name: "_id", options: bleve.StoreField},
			words: field{name: wordsField, options: bleve.IndexField | bleve.SkipFreqNorm, words: words},
		}
		start = shape.wordsEnd
	}
	built, _, err := new(zap.ZapPlugin).New(documents)
	if err != nil {
		return nil, err
	}
	base, ok := built.(*zap.SegmentBase)
	if !ok {
		return nil, fmt.Errorf("bleve made a segment of type %T", built)
	}
	var out bytes.Buffer
	_, err = base.WriteTo(&out)
	return out.Bytes(), err
}

// document is a shape, already analysed. Its place in the segment is its number, so the id that
// bleve insists on is empty.
type document struct{ id, words field }

func (d *document) VisitFields(visit bleve.FieldVisitor) {
	visit(&d.id)
	visit(&d.words)
}

func (*document) ID() string                                 { return "" }
func (*document) Size() int                                  { return 0 }
func (*document) VisitComposite(bleve.CompositeFieldVisitor) {}
func (*document) HasComposite() bool                         { return false }
func (*document) NumPlainTextBytes() uint64                  { return 0 }
func (*document) AddIDField()                                {}
func (*document) StoredFieldsBytes() uint64                  { return 0 }
func (*document) Indexed() bool                              { return true }

type field struct {
	name    string
	options bleve.FieldIndexingOptions
	words   bleve.TokenFrequencies
}

func (f *field) Name() string                                     { return f.name }
func (f *field) Options() bleve.FieldIndexingOptions              { return f.options }
func (f *field) AnalyzedLength() int                              { return len(f.words) }
func (f *field) AnalyzedTokenFrequencies() bleve.TokenFrequencies { return f.words }
func (*field) Value() []byte                                      { return nil }
func (*field) ArrayPositions() []uint64                           { return nil }
func (*field) EncodedFieldType() byte                             { return 't' }
func (*field) Analyze()                                           {}
func (*field) NumPlainTextBytes() uint64                          { return 0 }

// dictionary finds the shapes that spell out a word. Its segment is nil if none has any.
type dictionary struct {
	segment *zap.SegmentBase
	shapes  int
}

func openDictionary(data []byte, shapes int) (d dictionary, err error) {
	defer recoverMalformed(&err)
	if d.shapes = shapes; len(data) == 0 {
		return d, nil
	}
	// zapx reads a footer only from a file, so its fields are taken here, from the end.
	end := len(data)
	if end < zap.FooterSize || binary.BigEndian.Uint32(data[end-8:]) != zap.Version || binary.BigEndian.Uint64(data[end-36:]) != uint64(shapes) {
		return d, errMalformed
	}
	stored, sections := binary.BigEndian.Uint64(data[end-28:]), binary.BigEndian.Uint64(data[end-20:])
	chunkMode := binary.BigEndian.Uint32(data[end-12:])
	d.segment, err = zap.InitSegmentBase(data[:end-zap.FooterSize], 0, chunkMode, uint64(shapes), stored, sections, nil, new(segment.Stats))
	return d, err
}

// withWord gives the shapes that have a folded word.
func (d dictionary) withWord(word []byte) (rowset.Set, error) {
	return d.find(func(terms *zap.Dictionary, found *roaring.Bitmap) error { return addShapes(terms, word, found) })
}

// withWords gives the shapes that have a word that begins with prefix and passes a test.
func (d dictionary) withWords(prefix []byte, keep func(word []byte) bool) (rowset.Set, error) {
	return d.find(func(terms *zap.Dictionary, found *roaring.Bitmap) error {
		words := terms.AutomatonIteratorOmitCount(nil, prefix, append(bytes.Clone(prefix), 0xff))
		var word []byte
		for {
			entry, err := words.Next()
			if entry == nil {
				return err
			}
			if word = append(word[:0], entry.Term...); !keep(word) {
				continue
			}
			if err := addShapes(terms, word, found); err != nil {
				return err
			}
		}
	})
}

func addShapes(terms *zap.Dictionary, word []byte, found *roaring.Bitmap) error {
	list, err := terms.PostingsList(word, nil, nil)
	if postings, ok := list.(*zap.PostingsList); ok && err == nil {
		postings.OrInto(found)
	}
	return err
}

func (d dictionary) find(search func(*zap.Dictionary, *roaring.Bitmap) error) (shapes rowset.Set, err error) {
	defer recoverMalformed(&err)
	if shapes = rowset.New(d.shapes); d.segment == nil {
		return shapes, nil
	}
	opened, err := d.segment.Dictionary(wordsField)
	if err != nil {
		return nil, err
	}
	terms, ok := opened.(*zap.Dictionary)
	if !ok {
		return nil, errMalformed
	}
	found := roaring.New()
	if err := search(terms, found); err != nil {
		return nil, err
	}
	found.WriteDenseTo(shapes)
	if shapes.AnyInRange(uint32(d.shapes), uint32(64*len(shapes))) {
		return nil, errMalformed
	}
	return shapes, nil
}
