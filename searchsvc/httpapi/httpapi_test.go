package httpapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/searchsvc/engine"
)

func TestPhases(t *testing.T) {
	s := newService(t)
	const ok, unavailable = http.StatusOK, http.StatusServiceUnavailable
	for phase, want := range map[Phase][4]int{
		Starting: {ok, unavailable, unavailable, unavailable},
		Ready:    {ok, ok, ok, ok},
		Draining: {ok, unavailable, ok, ok},
	} {
		s.handler.SetPhase(phase)
		assert.Equal(t, want, [4]int{
			s.get("/health").status, s.send(http.MethodHead, "/ready", "").status,
			s.send(http.MethodPost, "/sql", "SELECT 1").status, s.send(http.MethodPost, "/admin/flush", "").status,
		}, "phase %d", phase)
	}
}

func TestRoutes(t *testing.T) {
	s := newService(t)
	page := s.get("/")
	assert.Contains(t, page.body, "curl "+s.server.URL+"/sql")
	assert.Contains(t, page.body, "http://localhost:14318")
	assert.NotContains(t, page.body, "{{")
	assert.JSONEq(t, `{"live_bytes": 42, "tables": []}`, s.get("/admin/storage").body)

	s.get("/sql").requireError(t, http.StatusMethodNotAllowed, engine.Invalid, "takes POST")
	s.get("/admin/flush").requireError(t, http.StatusMethodNotAllowed, engine.Invalid, "takes POST")
	s.get("/nothing").requireError(t, http.StatusNotFound, engine.Invalid, "no such route")
	s.get("/metrics").requireError(t, http.StatusNotFound, engine.Invalid, "service::telemetry")
	s.send(http.MethodPost, "/v1/logs", "{}").requireError(t, http.StatusNotFound, engine.Invalid, "OTLP/HTTP port")
}

func TestAFlushThatFailsOrPanicsSaysSo(t *testing.T) {
	var calls, panics atomic.Int64
	s := newService(t, func(options *Options, _ *engine.Limits) {
		options.Supervisor.OnPanic = func(string) { panics.Add(1) }
		options.Store = fakeStore{func() error {
			if calls.Add(1) == 1 {
				panic("a bug")
			}
			return errors.New("the bucket is away")
		}}
	})
	s.send(http.MethodPost, "/admin/flush", "").requireError(t, http.StatusInternalServerError, engine.Internal, "a bug")
	s.send(http.MethodPost, "/admin/flush", "").requireError(t, http.StatusServiceUnavailable, engine.Unavailable, "the bucket is away")
	assert.EqualValues(t, 1, panics.Load())
}

func TestATokenClosesAllButTheProbesAndThePage(t *testing.T) {
	s := newService(t, func(options *Options, _ *engine.Limits) {
		options.Access.Token = "secret"
		options.Metrics = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "up 1\n") })
	})
	for _, path := range []string{"/", "/health", "/ready"} {
		assert.Equal(t, http.StatusOK, s.get(path).status, path)
	}
	for _, path := range []string{"/sql", "/metrics", "/admin/flush", "/admin/storage", "/admin/queries", "/admin/queries/1", "/health/../metrics", "/nothing"} {
		assert.Equal(t, http.StatusUnauthorized, s.get(path).status, path)
		assert.Equal(t, http.StatusUnauthorized, s.send(http.MethodPost, path, "SELECT 1", "Authorization", "Bearer wrong").status, path)
	}
	s.post("/sql", "SELECT 1", "Authorization", "Bearer secret")
	assert.Equal(t, "up 1\n", s.get("/metrics", "Authorization", "Bearer secret").body)
}

func TestWithNoTokenForeignPagesAreRefused(t *testing.T) {
	s := newService(t)
	assert.Equal(t, http.StatusForbidden, s.send(http.MethodPost, "/sql", "SELECT 1", "Host", "other.example").status)
	assert.Equal(t, http.StatusForbidden, s.send(http.MethodPost, "/sql", "SELECT 1", "Origin", "https://other.example").status)
	s.post("/sql", "SELECT 1", "Origin", s.server.URL)
}

func TestListAndCancel(t *testing.T) {
	s := newService(t, func(_ *Options, limits *engine.Limits) {
		limits.Concurrency, limits.Queue, limits.Timeout = 1, 0, time.Hour
	})
	assert.JSONEq(t, `{"queries": []}`, s.get("/admin/queries").body)
	done := make(chan response)
	go func() { done <- s.send(http.MethodPost, "/sql", endless) }()
	s.awaitQueries(1)

	busy := s.send(http.MethodPost, "/sql", "SELECT 1")
	busy.requireError(t, http.StatusTooManyRequests, engine.Busy, "limits::concurrency")
	assert.Equal(t, "1", busy.header.Get("Retry-After"))

	var list struct{ Queries []engine.Query }
	require.NoError(t, json.Unmarshal([]byte(s.get("/admin/queries").body), &list))
	require.Len(t, list.Queries, 1)
	assert.Equal(t, endless, list.Queries[0].SQL)
	path := fmt.Sprintf("/admin/queries/%d", list.Queries[0].ID)
	assert.Equal(t, http.StatusOK, s.send(http.MethodDelete, path, "").status)
	(<-done).requireError(t, http.StatusConflict, engine.Canceled, "administrator")

	s.send(http.MethodDelete, path, "").requireError(t, http.StatusNotFound, engine.Invalid, "no query")
	s.send(http.MethodDelete, "/admin/queries/x", "").requireError(t, http.StatusNotFound, engine.Invalid, "no query")
	s.post("/sql", "SELECT 1")
}

func TestTimeAndMemoryLimits(t *testing.T) {
	s := newService(t, func(_ *Options, limits *engine.Limits) { limits.Timeout = 20 * time.Millisecond })
	s.send(http.MethodPost, "/sql", endless).requireError(t, http.StatusBadRequest, engine.TimeLimit, "limits::timeout")
	s = newService(t, func(_ *Options, limits *engine.Limits) { limits.MemoryBytes = 32 << 20 })
	s.send(http.MethodPost, "/sql", "SELECT repeat('x', 2000000000 + range) FROM range(1)").requireError(t, http.StatusBadRequest, engine.MemoryLimit, "limits::memory_mib")
}
