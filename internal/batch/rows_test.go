package batch

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/xpdata"

	"github.com/openwit/openwit/internal/schema"
)

const (
	sentAt     = 1_790_000_000_123_456_789
	receivedAt = 1_800_000_000_000_000_000
)

// row holds a row's values: a built-in column's under its name, an attribute's under its key.
type row map[string]any

func openOne[Request any](t *testing.T, encode func(Request) ([]Encoded, error), request Request) *Batch {
	t.Helper()
	encoded, err := encode(request)
	require.NoError(t, err)
	require.Len(t, encoded, 1)
	b, err := Open(encoded[0].Payload, Origin{ReceivedAt: receivedAt})
	require.NoError(t, err)
	require.EqualValues(t, encoded[0].Rows, b.Rows)
	return b
}

func rowsOf(b *Batch) []row {
	rows := make([]row, b.Rows)
	for i, t := range b.AppendTimes(nil) {
		rows[i] = row{"timestamp": t}
	}
	for i := range b.Columns() {
		key := b.Label(i).Key()
		name := key.String()
		if key.Place == schema.Builtin {
			name = key.Name
		}
		var c Column
		b.Read(b.Ref(i), &c)
		for j := range c.Count {
			value := takeValue(&c, j, key.Kind)
			for at, end := c.Rows(j); at < end; at++ {
				rows[at][name] = value
			}
		}
	}
	return rows
}

func takeValue(c *Column, i int, kind schema.Kind) any {
	number := c.Number(i)
	switch kind {
	case schema.Int, schema.Time:
		return number
	case schema.Uint:
		return uint64(number)
	case schema.Double:
		return math.Float64frombits(uint64(number))
	case schema.Bool:
		return number == 1
	}
	text := string(c.Text[:number])
	c.Text = c.Text[number:]
	return text
}

// attributes gives the part of a row that is not built in.
func (r row) attributes() row {
	attributes := row{}
	for name, value := range r {
		if _, err := schema.ParseKey(name); err == nil {
			attributes[name] = value
		}
	}
	return attributes
}

// pairs is keys and values in turn. Unlike a Go map it keeps their order, and can repeat a key.
type pairs []any

func (p pairs) fill(into pcommon.Map) {
	var m xpdata.MapBuilder
	for i := 0; i < len(p); i += 2 {
		setValue(m.AppendEmpty(p[i].(string)), p[i+1])
	}
	m.UnsafeIntoMap(into)
}

func setValue(into pcommon.Value, value any) {
	if nested, ok := value.(pairs); ok {
		nested.fill(into.SetEmptyMap())
	} else if err := into.FromRaw(value); err != nil {
		panic(err)
	}
}

func newLogs(resource pairs) (plog.Logs, plog.LogRecordSlice) {
	logs := plog.NewLogs()
	around := logs.ResourceLogs().AppendEmpty()
	resource.fill(around.Resource().Attributes())
	return logs, around.ScopeLogs().AppendEmpty().LogRecords()
}

// logRow stores one record between two ordinary ones, which it must leave as they are.
func logRow(t *testing.T, fill func(plog.LogRecord)) row {
	t.Helper()
	logs, records := newLogs(pairs{"service.name", "cart"})
	records.AppendEmpty().SetTimestamp(sentAt)
	records.At(0).Body().SetStr("ordinary")
	records.At(0).Attributes().PutStr("k", "v")
	fill(records.AppendEmpty())
	records.At(0).CopyTo(records.AppendEmpty())

	rows := rowsOf(openOne(t, EncodeLogs, logs))
	ordinary := row{
		"timestamp": int64(sentAt), "service": "cart", "level": "unknown", "severity_number": int64(0), "body": "ordinary",
		"attr:string:k": "v", "resource:string:service.name": "cart",
	}
	require.Equal(t, []row{ordinary, ordinary}, []row{rows[0], rows[2]})
	require.Equal(t, "cart", rows[1]["resource:string:service.name"])
	delete(rows[1], "resource:string:service.name")
	return rows[1]
}

// requireColumns checks the columns that want names, with nil for NULL.
func requireColumns(t *testing.T, want, got row) {
	t.Helper()
	named := row{}
	for name := range want {
		named[name] = got[name]
	}
	require.Equal(t, want, named)
}
