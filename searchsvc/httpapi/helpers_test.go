package httpapi

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/openwit/openwit/internal/view"
	"github.com/openwit/openwit/searchsvc/engine"
	"github.com/openwit/openwit/searchsvc/scan/scantest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// endless is a statement that only a limit or a cancel ends.
const endless = "SELECT sum(hash(range)) FROM range(1000000000000000)"

// service is a Handler on a loopback port, over a fixture's tables.
type service struct {
	*scantest.Fixture
	t       testing.TB
	handler *Handler
	engine  *engine.Engine
	server  *httptest.Server
}

type fakeStore struct{ flush func() error }

func (s fakeStore) Flush(context.Context) error { return s.flush() }

func (fakeStore) Storage(context.Context) (view.Storage, error) {
	return view.Storage{LiveBytes: 42, Tables: []view.TableStorage{}}, nil
}

func newService(t testing.TB, adjust ...func(*Options, *engine.Limits)) *service {
	t.Helper()
	s := &service{Fixture: scantest.New(t), t: t}
	limits := engine.DefaultLimits()
	options := Options{
		Store: fakeStore{func() error { s.Flush(); return nil }}, HeldBytes: 256 << 20,
		OTLPGRPC: "localhost:14317", OTLPHTTP: "localhost:14318", Logger: zap.NewNop(),
	}
	for _, change := range adjust {
		change(&options, &limits)
	}
	var err error
	s.engine, err = engine.New(engine.Options{Scanner: s.Scanner(), Limits: limits})
	require.NoError(t, err)
	options.Engine = s.engine
	s.handler = New(options)
	s.handler.SetPhase(Ready)
	s.server = httptest.NewServer(s.handler)
	t.Cleanup(func() {
		s.engine.Close()
		s.server.Close()
	})
	return s
}

// addLogs adds a record for each function, a nanosecond after the last.
func (s *service) addLogs(fill ...func(plog.LogRecord)) {
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for i, set := range fill {
		record := records.AppendEmpty()
		record.SetTimestamp(pcommon.NewTimestampFromTime(time.Date(2027, 1, 2, 3, 4, 5, 123456781+i, time.UTC)))
		set(record)
	}
	s.AddLogs(logs)
}

type response struct {
	status int
	header http.Header
	body   string
	// err is why the body did not arrive whole.
	err error
}

// send takes headers as names and values in turn.
func (s *service) send(method, path, body string, headers ...string) response {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.server.URL+path, strings.NewReader(body))
	if err != nil {
		return response{err: err}
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	reply, err := s.server.Client().Do(request)
	if err != nil {
		return response{err: err}
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	return response{reply.StatusCode, reply.Header, string(text), err}
}

func (s *service) get(path string, headers ...string) response {
	return s.send(http.MethodGet, path, "", headers...)
}

// post demands a whole, successful reply.
func (s *service) post(path, body string, headers ...string) string {
	s.t.Helper()
	r := s.send(http.MethodPost, path, body, headers...)
	require.NoError(s.t, r.err)
	require.Equal(s.t, http.StatusOK, r.status, "%.200q: %s", body, r.body)
	return r.body
}

// rowsOf gives the text of a JSON reply's rows, every digit as it came.
func rowsOf(t testing.TB, reply string) string {
	t.Helper()
	var document struct{ Rows json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(reply), &document))
	return string(document.Rows)
}

func (r response) requireError(t testing.TB, status int, code engine.Code, message string) {
	t.Helper()
	require.NoError(t, r.err)
	require.Equal(t, status, r.status, "%.300s", r.body)
	require.Equal(t, jsonType, r.header.Get("Content-Type"))
	var document struct{ Error engine.Error }
	require.NoError(t, json.Unmarshal([]byte(r.body), &document))
	require.Equal(t, code, document.Error.Code)
	require.Contains(t, document.Error.Message, message)
}

func (s *service) awaitQueries(count int) {
	s.t.Helper()
	require.Eventually(s.t, func() bool { return len(s.engine.Queries()) == count }, time.Minute, time.Millisecond)
}
