package searchextension

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/otlptest"
)

// BenchmarkRoundTrip measures queries from request to reply, on a loopback connection. The table is
// small, so the short ones show the fixed cost of a query, and the exports that of encoding.
func BenchmarkRoundTrip(b *testing.B) {
	useNewStore(b)
	c, fleet := newCollector(b).withWAL().withSearch(nil).withExporter().ready(), otlptest.NewFleet(1)
	for range 100 {
		require.NoError(b, c.logs.ConsumeLogs(b.Context(), fleet.Logs(1000)))
	}
	c.post("/admin/flush", "")
	var ids struct{ Rows [][]string }
	require.NoError(b, json.Unmarshal([]byte(c.post("/sql", "SELECT DISTINCT trace_id FROM logs WHERE trace_id IS NOT NULL LIMIT 1000")), &ids))

	const export = "SELECT timestamp, service, level, trace_id, body FROM logs"
	for _, test := range []struct{ name, format, sql string }{
		{"count", "json", "SELECT count(*) FROM logs WHERE timestamp > '2020-01-01T00:00:00Z'"},
		{"lookup", "json", "SELECT * FROM logs WHERE trace_id = 'ID' ORDER BY timestamp"},
		{"newest", "json", "SELECT * FROM logs ORDER BY timestamp DESC LIMIT 100"},
		{"groups", "json", "SELECT service, count(*) AS n FROM logs GROUP BY 1 ORDER BY n DESC"},
		{"duckdb", "json", "SELECT service, count(*) / 60 AS rate FROM logs GROUP BY 1 ORDER BY rate DESC"},
		{"export-json", "json", export},
		{"export-ndjson", "ndjson", export},
		{"export-csv", "csv", export},
		{"export-arrow", "arrow", export},
	} {
		b.Run(test.name, func(b *testing.B) {
			conn, err := net.Dial("tcp", strings.TrimPrefix(c.url, "http://"))
			require.NoError(b, err)
			defer conn.Close()
			replies := bufio.NewReaderSize(conn, 256<<10)
			for i := 0; b.Loop(); i++ {
				// The comment makes each text new, so that it is parsed.
				sql := fmt.Sprintf("%s -- %d", strings.Replace(test.sql, "ID", ids.Rows[i%len(ids.Rows)][0], 1), i)
				fmt.Fprintf(conn, "POST /sql?format=%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", test.format, len(sql), sql)
				reply, err := http.ReadResponse(replies, nil)
				require.NoError(b, err)
				size, err := io.Copy(io.Discard, reply.Body)
				require.NoError(b, err)
				require.NoError(b, reply.Body.Close())
				require.Equal(b, http.StatusOK, reply.StatusCode)
				b.SetBytes(size)
			}
		})
	}
}
