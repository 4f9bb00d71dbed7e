package parquetfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"reflect"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/column"
)

// withFooter gives the file another footer, with a right checksum.
func (m memory) withFooter(footer []byte) memory {
	out := slices.Clone(m[:len(m)-tailBytes-len(m.footer())-checksumBytes])
	out = append(binary.LittleEndian.AppendUint32(out, crc32.ChecksumIEEE(footer)), footer...)
	return append(binary.LittleEndian.AppendUint32(out, uint32(len(footer))), magic...)
}

func (m memory) footer() []byte {
	end := len(m) - tailBytes
	return m[end-int(binary.LittleEndian.Uint32(m[end:])) : end]
}

func (m memory) edited(t testing.TB, edit func(*format.FileMetaData)) memory {
	meta := footerOf(t, m)
	edit(meta)
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), meta)
	require.NoError(t, err)
	return m.withFooter(footer)
}

func setPair(meta *format.FileMetaData, key, value string) {
	pairs := slices.DeleteFunc(meta.KeyValueMetadata, func(pair format.KeyValue) bool { return pair.Key == key })
	meta.KeyValueMetadata = slices.Concat(pairs, []format.KeyValue{{Key: key, Value: value}})
}

func TestNoDamagedByteGivesAWrongValue(t *testing.T) {
	stored, _ := write(t, smallSet())
	want, err := stored.readSet(t.Context())
	require.NoError(t, err)
	for i, sound := range stored {
		for _, bad := range []byte{sound ^ 1, sound ^ 0x80, 0, 0xff} {
			stored[i] = bad
			got, err := stored.readSet(t.Context())
			if !errors.Is(err, ErrDamaged) && (err != nil || !reflect.DeepEqual(want, got)) {
				t.Fatalf("byte %d as %#x in place of %#x: a wrong value, or the error %v", i, bad, sound, err)
			}
		}
		stored[i] = sound
	}
}

// Page headers are the only bytes that are read without a checksum, so they get every value.
func TestNoDamagedHeaderGivesAWrongValue(t *testing.T) {
	const headerBytes = 26
	set := smallSet()
	stored, _ := write(t, set)
	f := stored.open(t)
	for n, field := range f.Fields {
		read := func() (*column.Vector, error) {
			chunk, err := f.Chunk(t.Context(), stored, field.ID)
			if err != nil {
				return nil, err
			}
			return chunk.Read(t.Context(), stored, 0, 1)
		}
		for _, e := range f.extents[n] {
			for _, start := range slices.Compact([]int64{e.start(), e.data}) {
				for i := start; i < start+headerBytes; i++ {
					for range 256 { // which ends on the sound value
						stored[i]++
						got, err := read()
						if !errors.Is(err, ErrDamaged) && (err != nil || !equalVectors(&set.Columns[n].Vector, got)) {
							t.Fatalf("%s with byte %d as %#x: a wrong value, or the error %v", field.Key, i, stored[i], err)
						}
					}
				}
			}
		}
	}
}

func TestDamageIsNamedAndSparesOtherColumns(t *testing.T) {
	set := smallSet()
	stored, _ := write(t, set)
	f := stored.open(t)
	body := slices.IndexFunc(set.Columns, func(c column.Column) bool { return c.Name == "body" })
	stored[f.extents[body][0].end()-1] ^= 1
	for i, field := range f.Fields {
		chunk, err := f.Chunk(t.Context(), stored, field.ID)
		require.NoError(t, err)
		got, err := chunk.Read(t.Context(), stored, 0, 1)
		if i == body {
			require.ErrorIs(t, err, ErrDamaged)
			require.Regexp(t, `page of column body at offset \d+: checksum mismatch`, err)
			continue
		}
		require.NoError(t, err)
		require.True(t, equalVectors(&set.Columns[i].Vector, got))
	}
}

func TestACutFileIsRefused(t *testing.T) {
	stored, _ := write(t, smallSet())
	for size := range stored {
		_, err := stored[:size].readSet(t.Context())
		require.ErrorIs(t, err, ErrDamaged, "the first %d bytes", size)
	}
	_, err := stored[100:].readSet(t.Context())
	require.ErrorIs(t, err, ErrDamaged)
}

func TestAnotherProgramsFileIsRefused(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, parquet.Write(&out, []struct{ Body string }{{"text"}}))
	_, err := memory(out.Bytes()).readSet(t.Context())
	require.ErrorContains(t, err, "another program wrote the file")
}

func TestANewerFormat(t *testing.T) {
	stored, _ := write(t, smallSet())
	t.Run("is read if it allows that", func(t *testing.T) {
		got, err := stored.edited(t, func(meta *format.FileMetaData) {
			setPair(meta, "openwit.version", "7")
			setPair(meta, "openwit.novelty.1", "x")
			setPair(meta, "other.table", "x")
		}).readSet(t.Context())
		require.NoError(t, err)
		requireSet(t, smallSet(), got)
	})
	t.Run("is otherwise refused, and not called damaged", func(t *testing.T) {
		_, err := stored.edited(t, func(meta *format.FileMetaData) {
			setPair(meta, "openwit.table", "profiles")
			setPair(meta, "openwit.oldest_reader", "2")
			meta.RowGroups[0].Columns[0].MetaData.KeyValueMetadata = []format.KeyValue{{Key: keyCoverage, Value: "of a new form"}}
			meta.RowGroups = append(meta.RowGroups, meta.RowGroups[0])
		}).readSet(t.Context())
		require.ErrorIs(t, err, ErrTooNew)
		require.NotErrorIs(t, err, ErrDamaged)
		require.ErrorContains(t, err, "reader of format 2, and this one reads up to 1; upgrade")
	})
}

func TestAFooterThatContradictsItselfIsRefused(t *testing.T) {
	stored, _ := write(t, smallSet())
	for name, edit := range map[string]func(*format.FileMetaData){
		"no rows":            func(m *format.FileMetaData) { m.NumRows = 0 },
		"more rows":          func(m *format.FileMetaData) { m.NumRows++ },
		"no version":         func(m *format.FileMetaData) { m.KeyValueMetadata = nil },
		"an unknown table":   func(m *format.FileMetaData) { setPair(m, "openwit.table", "profiles") },
		"a bad key":          func(m *format.FileMetaData) { setPair(m, "openwit.derived.0", "nowhere") },
		"a bad range":        func(m *format.FileMetaData) { setPair(m, "openwit.source.0", "1-2") },
		"a field too many":   func(m *format.FileMetaData) { setPair(m, "openwit.field.2000", "attr:int:x") },
		"another id":         func(m *format.FileMetaData) { m.Schema[3].FieldID++ },
		"no row group":       func(m *format.FileMetaData) { m.RowGroups = nil },
		"two row groups":     func(m *format.FileMetaData) { m.RowGroups = append(m.RowGroups, m.RowGroups[0]) },
		"pages past the end": func(m *format.FileMetaData) { m.RowGroups[0].Columns[2].MetaData.TotalCompressedSize = 1 << 62 },
		"an index outside":   func(m *format.FileMetaData) { m.RowGroups[0].Columns[2].OffsetIndexOffset = -1 },
	} {
		_, err := stored.edited(t, edit).readSet(t.Context())
		require.ErrorIs(t, err, ErrDamaged, name)
	}
}
