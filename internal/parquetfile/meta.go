package parquetfile

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"github.com/openwit/openwit/internal/schema"
)

// The keys of the footer's key-value pairs, after keyPrefix. Those of lists end in a dot and a
// number: a field's id, or a position.
const (
	keyPrefix        = "openwit."
	keyVersion       = "version"
	keyOldestReader  = "oldest_reader"
	keyIndexChecksum = "index_crc"
	keyStore         = "store"
	keyTable         = "table"
	keyDataset       = "dataset"
	keyMoreDerived   = "more_derived"
	keyField         = "field"
	keyDerived       = "derived"
	keySource        = "source"
	keyReplaces      = "replaces"
)

// keyCoverage is the key of a column's coverage, in its own pairs. Full coverage is left out.
const keyCoverage = keyPrefix + "coverage"

func keyValues(meta Meta, fields []schema.Field, indexChecksum uint32) []format.KeyValue {
	var pairs []format.KeyValue
	add := func(key, value string) { pairs = append(pairs, format.KeyValue{Key: keyPrefix + key, Value: value}) }
	addNumbered := func(key string, n int, value string) { add(key+"."+strconv.Itoa(n), value) }

	add(keyVersion, strconv.Itoa(formatVersion))
	add(keyOldestReader, strconv.Itoa(oldestReader))
	add(keyIndexChecksum, strconv.FormatUint(uint64(indexChecksum), 16))
	add(keyStore, meta.StoreID)
	add(keyTable, meta.Table.String())
	add(keyDataset, meta.Dataset)
	add(keyMoreDerived, strconv.FormatBool(meta.MoreDerived))
	for _, field := range fields {
		addNumbered(keyField, int(field.ID), field.String())
	}
	for i, key := range meta.Derived {
		addNumbered(keyDerived, i, key.String())
	}
	for i, source := range meta.Sources {
		addNumbered(keySource, i, fmt.Sprintf("%d..%d", source.First, source.Last))
	}
	for i, path := range meta.Replaces {
		addNumbered(keyReplaces, i, path)
	}
	return pairs
}

// checkVersion comes before all else that is read from a footer, which a newer format may change.
func checkVersion(pairs []format.KeyValue) error {
	for _, pair := range pairs {
		if pair.Key != keyPrefix+keyOldestReader {
			continue
		}
		needed, err := strconv.Atoi(pair.Value)
		if err == nil && needed > formatVersion {
			return fmt.Errorf("%w: it takes a reader of format %d, and this one reads up to %d; upgrade", ErrTooNew, needed, formatVersion)
		}
		return err
	}
	return errors.New("it names no Openwit format version")
}

// setKeyValue takes in one pair. It passes over keys that it does not know.
func (f *File) setKeyValue(pair format.KeyValue) error {
	key, ours := strings.CutPrefix(pair.Key, keyPrefix)
	if !ours {
		return nil
	}
	pair.Value = strings.Clone(pair.Value)
	switch key, number, _ := strings.Cut(key, "."); key {
	case keyIndexChecksum:
		checksum, err := strconv.ParseUint(pair.Value, 16, 32)
		f.indexChecksum = uint32(checksum)
		return err
	case keyStore:
		f.StoreID = pair.Value
	case keyTable:
		var known bool
		if f.Table, known = schema.ParseTable(pair.Value); !known {
			return fmt.Errorf("no table is called %q", pair.Value)
		}
	case keyDataset:
		f.Dataset = pair.Value
	case keyMoreDerived:
		f.MoreDerived = pair.Value == "true"
	case keyField:
		id, idErr := strconv.ParseInt(number, 10, 32)
		parsed, keyErr := schema.ParseKey(pair.Value)
		f.Fields = append(f.Fields, schema.Field{ID: schema.FieldID(id), Key: parsed})
		return cmp.Or(idErr, keyErr)
	case keyDerived:
		parsed, err := schema.ParseKey(pair.Value)
		f.Derived = append(f.Derived, parsed)
		return err
	case keySource:
		firstText, lastText, _ := strings.Cut(pair.Value, "..")
		first, firstErr := strconv.ParseInt(firstText, 10, 64)
		last, lastErr := strconv.ParseInt(lastText, 10, 64)
		f.Sources = append(f.Sources, IDRange{first, last})
		return cmp.Or(firstErr, lastErr)
	case keyReplaces:
		f.Replaces = append(f.Replaces, pair.Value)
	}
	return nil
}
