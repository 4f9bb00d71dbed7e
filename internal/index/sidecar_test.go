package index

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/fileheader"
	"github.com/openwit/openwit/internal/fulltext"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
)

var update = flag.Bool("update", false, "write the golden sidecar of the current version")

// sampleSet has a column for each kind of index.
func sampleSet() *column.Set {
	bodies := []string{
		"user 4217 logged in from 10.0.0.1", "Connection reset by peer", "", `{"level":"warn","order":"7a1b2c3d4e5f"}`,
		"not UTF-8: \xff", "serial 000000001 and 000000002",
	}
	return &column.Set{Rows: len(bodies), Columns: []column.Column{
		wordColumn(schema.Timestamp, []int64{5, 3, 9, 4, 4, 6}),
		textColumn(schema.SpanIDField, []string{"aaaaaaaa", "", "bbbbbbbb"}),
		textColumn(schema.Level, []string{"info", "error", "info", "warn", "info", "info"}),
		textColumn(schema.BodyText, bodies),
	}}
}

func sample(t testing.TB) (*Sidecar, object) {
	set := sampleSet()
	return build(t, Options{}, set.Rows, set.Columns...)
}

// ask puts some questions to each index that a sample's sidecar has.
func ask(ctx context.Context, data object) (answers []string, err error) {
	s, err := Open(ctx, data, int64(len(data)))
	if err != nil {
		return nil, err
	}
	answer := func(parts ...any) { answers = append(answers, fmt.Sprintln(parts...)) }
	zones, zonesErr := s.Zones(ctx, data, schema.Timestamp.ID)
	if zones != nil {
		answer(zones.Blocks)
	}
	bloom, bloomErr := s.Bloom(ctx, data, schema.SpanIDField.ID)
	if bloom != nil {
		answer(bloom.Candidates([]byte("bbbbbbbb")), bloom.Candidates([]byte("cccccccc")))
	}
	bitmaps, bitmapsErr := s.Bitmaps(ctx, data, schema.Level.ID)
	for entry := 0; bitmaps != nil && entry < bitmaps.Values.Entries(); entry++ {
		rows := rowset.New(s.rows)
		bitmaps.AddTo(entry, rows)
		answer(bitmaps.Count(entry), rows)
	}
	objects, objectsErr := s.Objects(ctx, data, schema.BodyText.ID)
	if objects != nil {
		answer(objects.Rows(), objects.Escaped())
	}
	text, textErr := s.Text(ctx, data, schema.BodyText.ID)
	if err := errors.Join(zonesErr, bloomErr, bitmapsErr, objectsErr, textErr); err != nil || text == nil {
		return answers, err
	}
	for _, query := range []string{"reset OR warn", "4217", "10.0.0.1", "7a1b2c3d*", "000000002", "utf", `"warn order"`, "pear~1"} {
		q, err := fulltext.Parse(query)
		if err != nil {
			return nil, err
		}
		answer(text.Search(q))
	}
	answer(text.Containing("N RESET", true))
	answer(text.Containing(`n","order":"7a`, false))
	return answers, nil
}

func TestFirstVersionStaysReadable(t *testing.T) {
	const path = "testdata/version1.index"
	_, current := sample(t)
	if *update {
		require.NoError(t, os.WriteFile(path, current, 0o600))
	}
	golden, err := os.ReadFile(path)
	require.NoError(t, err)
	want, err := ask(t.Context(), current)
	require.NoError(t, err)
	got, err := ask(t.Context(), golden)
	require.NoError(t, err)
	if !bytes.Contains(golden, []byte(fulltext.TokenizerVersion)) {
		want = want[:6] // all but the answers of the full-text index
	}
	assert.Equal(t, want, got)
}

func TestAnyDamageIsReported(t *testing.T) {
	_, sound := sample(t)
	for at := range sound {
		data := slices.Clone(sound)
		data[at] ^= 0x10
		_, err := ask(t.Context(), data)
		require.ErrorIs(t, err, ErrDamaged, "byte %d", at)
		if s, err := Open(t.Context(), data, int64(len(data))); err == nil {
			require.ErrorIs(t, s.Verify(t.Context(), data), ErrDamaged)
		}
		_, err = Open(t.Context(), sound[:at], int64(at))
		require.ErrorIs(t, err, ErrDamaged, "cut at %d", at)
	}
}

func TestAFailedReadIsNotDamage(t *testing.T) {
	s, data := sample(t)
	require.NoError(t, s.Verify(t.Context(), data))
	err := s.Verify(t.Context(), data[:len(data)-1])
	require.Error(t, err)
	assert.NotErrorIs(t, err, ErrDamaged)
}

func TestNewerSidecars(t *testing.T) {
	_, data := sample(t)
	fields, err := format.Read(bytes.NewReader(data))
	require.NoError(t, err)
	readable := func(oldestReader uint16) error {
		var header bytes.Buffer
		require.NoError(t, fileheader.Format{Magic: format.Magic, Version: format.Version + 1, OldestReader: oldestReader}.Write(&header, fields))
		_, err := ask(t.Context(), append(header.Bytes(), data[fileheader.Size:]...))
		return err
	}
	assert.NoError(t, readable(format.Version))
	assert.ErrorIs(t, readable(format.Version+1), ErrTooNew)
}

// sidecarOf wraps one section, as the index of each of a sample's columns, with sound checksums.
func sidecarOf(t testing.TB, kind int, section []byte) object {
	set := sampleSet()
	var directory, sections []byte
	for _, c := range set.Columns {
		directory, sections = appendDirectoryEntry(directory, c.ID, kind, section), append(sections, section...)
	}
	data, err := assemble(set.Rows, directory, sections)
	require.NoError(t, err)
	return data
}

func TestUnknownKindsAndTokenisersCountAsNone(t *testing.T) {
	for _, data := range []object{
		sidecarOf(t, len(kinds), []byte("a kind from the future")),
		sidecarOf(t, slices.Index(kinds, FullText), appendBytes(nil, []byte("0/1.0.0"))),
	} {
		answers, err := ask(t.Context(), data)
		require.NoError(t, err)
		assert.Empty(t, answers)
	}
}

type countingReader struct {
	object
	requests, bytes int
}

func (c *countingReader) ReadRange(ctx context.Context, dst []byte, offset int64) error {
	c.requests, c.bytes = c.requests+1, c.bytes+len(dst)
	return c.object.ReadRange(ctx, dst, offset)
}

func TestAnIndexIsReadAlone(t *testing.T) {
	columns := fill(400, func(i int) column.Column {
		return wordColumn(attribute(schema.FieldID(i), schema.Int, fmt.Sprint(i)), []int64{int64(i)})
	})
	s, data := build(t, adding(ZoneMap), 1, columns...)
	reader := &countingReader{object: data}
	none, err := s.Bloom(t.Context(), reader, columns[399].ID)
	require.NoError(t, err)
	assert.Nil(t, none)
	zones, err := s.Zones(t.Context(), reader, columns[399].ID)
	require.NoError(t, err)
	assert.Equal(t, []Zone{{End: 1, Values: 1, Min: 399, Max: 399}}, zones.Blocks)
	assert.Equal(t, 1, reader.requests)
	assert.Less(t, reader.bytes, 32)
}

func TestConcurrentSearchesOwnTheirAnswers(t *testing.T) {
	text, _ := buildText(t, services(seeded(1), 500, plainLine, stackTrace))
	q, err := fulltext.Parse(`"reset by" OR pass*`)
	require.NoError(t, err)
	want, _, err := text.Search(q)
	require.NoError(t, err)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			sure, _, err := text.Search(q)
			assert.NoError(t, err)
			assert.Equal(t, want, sure)
			clear(sure)
			sure, _ = text.Containing("PIPE", true)
			assert.NotEmpty(t, sure)
		})
	}
	group.Wait()
}

// FuzzSidecar tries its bytes as a whole sidecar and, past the checksums, as a section of each
// kind. Whatever is refused must be refused as damage.
func FuzzSidecar(f *testing.F) {
	s, data := sample(f)
	f.Add([]byte(data))
	for _, place := range s.sections {
		f.Add([]byte(data[place.offset:][:place.length]))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		objects := []object{input}
		for kind := range kinds {
			objects = append(objects, sidecarOf(t, kind, input))
		}
		for _, data := range objects {
			if _, err := ask(t.Context(), data); err != nil && !errors.Is(err, ErrTooNew) {
				require.ErrorIs(t, err, ErrDamaged)
			}
		}
	})
}

// Fuzzing seldom gets through zstd, so this spoils what is inside it.
func TestMalformedPackedPartsNeverPanic(t *testing.T) {
	s, data := sample(t)
	compressor, err := newCompressor()
	require.NoError(t, err)
	b := builder{compressor: compressor}
	for _, place := range s.sections {
		in := &input{data: data[place.offset:][:place.length]}
		var before []byte
		if place.Kind == FullText {
			before = appendBytes(nil, in.bytes())
		} else if place.Kind != Bitmap && place.Kind != JSONObjects {
			continue
		}
		sound := in.unpack().data
		for at := range sound {
			for _, flip := range []byte{0x01, 0x40, 0xff} {
				spoilt := slices.Clone(sound)
				spoilt[at] ^= flip
				section := append(b.appendPacked(slices.Clone(before), spoilt), in.data...)
				if _, err := ask(t.Context(), sidecarOf(t, slices.Index(kinds, place.Kind), section)); err != nil {
					require.ErrorIs(t, err, ErrDamaged)
				}
			}
		}
	}
}
