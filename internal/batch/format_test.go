package batch

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/schema"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func smallBatch(t *testing.T) *Batch {
	logs, records := newLogs(pairs{"service.name", "cart"})
	for i, body := range []string{"first", "second", "third"} {
		records.AppendEmpty().Body().SetStr(body)
		records.At(i).SetTimestamp(sentAt)
	}
	records.At(0).Attributes().PutInt("n", 200)
	records.At(2).Attributes().PutInt("n", 503)
	return openOne(t, EncodeLogs, logs)
}

// Reseal makes a changed payload's checksum match again.
func Reseal(payload []byte) []byte {
	if len(payload) >= trailerSize {
		binary.LittleEndian.PutUint32(payload[len(payload)-4:], checksum(payload))
	}
	return payload
}

func TestTheFormatHasNotChanged(t *testing.T) {
	const golden = "testdata/version1.hex"
	got := hex.Dump(smallBatch(t).Payload)
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(got), 0o644))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err)
	assert.Equal(t, string(want), got)
}

func TestArrowReadsAPayload(t *testing.T) {
	var stream bytes.Buffer
	require.NoError(t, ipc.NewWriter(&stream, ipc.WithSchema(Schema(schema.Logs))).Close())
	const endOfStream = 8
	b, end := smallBatch(t), stream.Len()-endOfStream
	reader, err := ipc.NewReader(bytes.NewReader(slices.Insert(stream.Bytes(), end, b.Payload...)))
	require.NoError(t, err)
	defer reader.Release()
	require.True(t, reader.Next(), reader.Err())

	keys, data := reader.RecordBatch().Column(0).(*array.Binary), reader.RecordBatch().Column(1).(*array.Binary)
	require.Equal(t, b.Columns()+1, keys.Len())
	for i := range b.Columns() {
		assert.Equal(t, []byte(b.Label(i)), keys.Value(i))
		assert.Equal(t, b.Payload[b.Ref(i):b.Ref(i+1)], data.Value(i))
	}
	assert.Contains(t, string(data.Value(b.Columns())), magic)
}

func TestDamageIsRefused(t *testing.T) {
	payload := smallBatch(t).Payload
	for i := range payload {
		_, err := Open(payload[:i], Origin{})
		require.Error(t, err, "cut at %d", i)
		damaged := slices.Clone(payload)
		damaged[i] ^= 1 << (i % 8)
		_, err = Open(damaged, Origin{})
		require.Error(t, err, "changed at %d", i)
	}
}

func TestANewerFormatIsReadOnlyIfItSaysSo(t *testing.T) {
	payload := slices.Clone(smallBatch(t).Payload)
	trailer := payload[len(payload)-trailerSize:]
	trailer[4] = version + 1
	_, err := Open(Reseal(payload), Origin{})
	require.NoError(t, err)
	trailer[5] = version + 1
	_, err = Open(Reseal(payload), Origin{})
	require.ErrorContains(t, err, "upgrade Openwit")
}

func TestFind(t *testing.T) {
	b, key := smallBatch(t), schema.Key{Place: schema.Record, Kind: schema.Int, Name: "n"}
	ref, ok := b.Find(LabelOf(key))
	require.True(t, ok)
	var c Column
	b.Read(ref, &c)
	assert.Equal(t, []int64{200, 503}, c.AppendNumbers(nil))
	assert.Equal(t, []int64{0, 2}, c.AppendRows(nil))
	key.Kind = schema.String
	_, ok = b.Find(LabelOf(key))
	assert.False(t, ok)
}
