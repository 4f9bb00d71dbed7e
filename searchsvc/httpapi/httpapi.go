// Package httpapi is the search service's HTTP interface. docs/http-api.md is its manual.
package httpapi

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/openwit/openwit/internal/access"
	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/view"
	"github.com/openwit/openwit/searchsvc/engine"
)

// Store is what the administrative routes need of a *view.Reader.
type Store interface {
	Flush(ctx context.Context) error
	Storage(ctx context.Context) (view.Storage, error)
}

// Options is what a Handler serves.
type Options struct {
	Engine *engine.Engine
	Store  Store
	Access access.Policy
	// HeldBytes bounds a reply that is held in memory until it is whole.
	HeldBytes int64
	// Metrics, if set, serves /metrics.
	Metrics http.Handler
	// OTLPGRPC and OTLPHTTP are the addresses that the front page gives to senders.
	OTLPGRPC, OTLPHTTP string
	Supervisor         supervise.Supervisor
	Logger             *zap.Logger
}

// Phase is how far the process has come in its life.
type Phase int32

// The phases. Queries are refused while Starting, as acknowledged rows may not be replayed yet, and
// are still answered while Draining.
const (
	Starting Phase = iota
	Ready
	Draining
)

// Handler serves every route. It begins in the phase Starting.
type Handler struct {
	options Options
	routes  http.Handler
	phase   atomic.Int32
	blocks  blockPool
}

// New makes a Handler.
func New(options Options) *Handler {
	h := &Handler{options: options}
	mux := http.NewServeMux()
	mux.Handle("/", h.supervised(unknownRoute))
	mux.Handle("/{$}", h.route(http.MethodGet, h.frontPage))
	mux.Handle("/health", h.route(http.MethodGet, health))
	mux.Handle("/ready", h.route(http.MethodGet, h.ready))
	mux.Handle("/metrics", h.route(http.MethodGet, h.metrics))
	mux.Handle("/sql", h.route(http.MethodPost, h.onceStarted(h.sql)))
	mux.Handle("/admin/flush", h.route(http.MethodPost, h.onceStarted(h.flush)))
	mux.Handle("/admin/storage", h.route(http.MethodGet, h.storage))
	mux.Handle("/admin/queries", h.route(http.MethodGet, h.listQueries))
	mux.Handle("/admin/queries/{id}", h.route(http.MethodDelete, h.cancelQuery))
	mux.Handle("/admin/profile/{name}", h.route(http.MethodGet, profile))
	h.routes = options.Access.Middleware(mux, needsNoToken)
	return h
}

func needsNoToken(r *http.Request) bool {
	return r.URL.Path == "/" || r.URL.Path == "/health" || r.URL.Path == "/ready"
}

// SetPhase changes what /ready says, and whether queries are taken.
func (h *Handler) SetPhase(phase Phase) { h.phase.Store(int32(phase)) }

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	h.routes.ServeHTTP(w, r)
}

// serveFunc answers a request, or returns an error having sent nothing. Once part of a reply is
// out, the error must wrap http.ErrAbortHandler.
type serveFunc func(w http.ResponseWriter, r *http.Request) error

func (h *Handler) route(method string, serve serveFunc) http.Handler {
	return h.supervised(func(w http.ResponseWriter, r *http.Request) error {
		if r.Method == method || r.Method == http.MethodHead && method == http.MethodGet {
			return serve(w, r)
		}
		w.Header().Set("Allow", method)
		return refuse(http.StatusMethodNotAllowed, r.URL.Path+" takes "+method+", not "+r.Method)
	})
}

func (h *Handler) supervised(serve serveFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := h.options.Supervisor.Do("request", func() error { return serve(w, r) })
		if errors.Is(err, http.ErrAbortHandler) {
			h.options.Logger.Warn("A reply was broken off", zap.String("client", r.RemoteAddr), zap.Error(err))
			panic(http.ErrAbortHandler)
		}
		if err != nil && writeError(w, err) == http.StatusInternalServerError {
			h.options.Logger.Error("A request failed", zap.String("path", r.URL.Path), zap.Error(err))
		}
	})
}

func (h *Handler) onceStarted(serve serveFunc) serveFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		if Phase(h.phase.Load()) == Starting {
			return notReady(Starting)
		}
		return serve(w, r)
	}
}

func unknownRoute(_ http.ResponseWriter, r *http.Request) error {
	switch r.URL.Path {
	case "/v1/logs", "/v1/traces", "/v1/metrics":
		return refuse(http.StatusNotFound, "this port answers queries: send OTLP to the OTLP/HTTP port, 4318 by default")
	}
	return refuse(http.StatusNotFound, "there is no such route: GET / lists them")
}
