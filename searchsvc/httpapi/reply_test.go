package httpapi

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/searchsvc/engine"
)

// wide is a statement of rows of about 100 bytes.
func wide(rows int) string {
	return fmt.Sprintf("SELECT range AS n, repeat('x', 90) AS padding FROM range(%d)", rows)
}

// failsLate is a statement that fails after giving far more than a reply holds back.
const failsLate = "SELECT repeat('x', 90) AS padding, CASE WHEN range < 900000 THEN '1' ELSE 'late' END::INTEGER AS n FROM range(1000000)"

func TestLargeResultsArriveWhole(t *testing.T) {
	const rows = 100_000
	s := newService(t)
	assert.Equal(t, rows, strings.Count(rowsOf(t, s.post("/sql", wide(rows))), `"]`))
	assert.Equal(t, rows, strings.Count(s.post("/sql?format=ndjson", wide(rows)), "\n"))

	r := s.send(http.MethodPost, "/sql?format=csv", wide(rows))
	require.NoError(t, r.err)
	assert.Empty(t, r.header.Get("Content-Length"), "it is streamed")
	lines := strings.Split(r.body, "\n")
	require.Len(t, lines, rows+2)
	for n, line := range lines[1 : rows+1] {
		require.True(t, line == strconv.Itoa(n)+","+strings.Repeat("x", 90), "line %d", n)
	}

	_, records := readArrow(t, s.post("/sql?format=arrow", wide(rows)))
	var total int64
	for _, record := range records {
		total += record.NumRows()
	}
	assert.EqualValues(t, rows, total)
}

func TestALateFailureNeverLooksLikeAnEnd(t *testing.T) {
	s := newService(t)
	s.send(http.MethodPost, "/sql", failsLate).requireError(t, http.StatusBadRequest, engine.Invalid, "late")
	for _, format := range []string{"csv", "arrow", "ndjson"} {
		r := s.send(http.MethodPost, "/sql?format="+format, failsLate)
		require.Equal(t, http.StatusOK, r.status, format)
		require.ErrorIs(t, r.err, io.ErrUnexpectedEOF, format)
		if format == "ndjson" {
			assert.Regexp(t, `\}\n\{"error":\{"code":"invalid","message":".*late.*"\}\}\n$`, r.body[len(r.body)-500:])
		}
	}
}

func TestResultLimits(t *testing.T) {
	s := newService(t, func(_ *Options, limits *engine.Limits) { limits.ResultBytes = 1 << 20 })
	for _, format := range []string{"json", "csv", "arrow", "ndjson"} {
		for _, sql := range []string{wide(1 << 40), "SELECT repeat('x', 1100000)"} {
			s.send(http.MethodPost, "/sql?format="+format, sql).requireError(t, http.StatusBadRequest, engine.ResultLimit, "limits::result_mib")
		}
	}

	s = newService(t, func(options *Options, limits *engine.Limits) { options.HeldBytes, limits.ResultBytes = 1<<20, 8<<20 })
	s.send(http.MethodPost, "/sql", wide(20_000)).requireError(t, http.StatusBadRequest, engine.ResultLimit, "?format=ndjson")
	s.post("/sql?format=ndjson", wide(20_000))
	r := s.send(http.MethodPost, "/sql?format=ndjson", wide(1<<40))
	require.ErrorIs(t, r.err, io.ErrUnexpectedEOF)
	assert.Contains(t, r.body[len(r.body)-500:], `"code":"result_limit"`)
}

// dial sends a query on a connection of its own, and reads nothing.
func (s *service) dial(protocol, path, sql string) net.Conn {
	conn, err := net.Dial("tcp", s.server.Listener.Addr().String())
	require.NoError(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	_, err = fmt.Fprintf(conn, "POST %s %s\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", path, protocol, len(sql), sql)
	require.NoError(s.t, err)
	return conn
}

func headOf(t *testing.T, conn net.Conn) (status int, length int64) {
	t.Helper()
	// Closing the body would read all of it.
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // the connection is closed instead
	require.NoError(t, err)
	return reply.StatusCode, reply.ContentLength
}

func TestAnHTTP10ClientIsToldTheLength(t *testing.T) {
	s := newService(t)
	status, length := headOf(t, s.dial("HTTP/1.0", "/sql?format=csv", wide(100_000)))
	assert.Equal(t, http.StatusOK, status)
	assert.EqualValues(t, len(s.post("/sql?format=csv", wide(100_000))), length)
	status, _ = headOf(t, s.dial("HTTP/1.0", "/sql?format=csv", failsLate))
	assert.Equal(t, http.StatusBadRequest, status)
}

func TestAClientThatLeavesEndsItsQuery(t *testing.T) {
	s := newService(t, func(_ *Options, limits *engine.Limits) { limits.Timeout = time.Hour })
	conn := s.dial("HTTP/1.1", "/sql", endless)
	s.awaitQueries(1)
	require.NoError(t, conn.Close())
	s.awaitQueries(0)
}

func TestAClientThatStopsReadingCanBeCanceled(t *testing.T) {
	s := newService(t, func(_ *Options, limits *engine.Limits) { limits.Timeout = time.Hour })
	status, _ := headOf(t, s.dial("HTTP/1.1", "/sql?format=csv", wide(1<<40)))
	require.Equal(t, http.StatusOK, status)
	require.True(t, s.engine.Cancel(s.engine.Queries()[0].ID))
	s.awaitQueries(0)
}
