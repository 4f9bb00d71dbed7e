package httpapi

import (
	"fmt"
	"net/http"
	"net/http/pprof"
	"strconv"

	"github.com/openwit/openwit/searchsvc/engine"
)

func writeStatus(w http.ResponseWriter, status string) error {
	return writeJSON(w, map[string]string{"status": status})
}

func health(w http.ResponseWriter, _ *http.Request) error { return writeStatus(w, "alive") }

func (h *Handler) ready(w http.ResponseWriter, _ *http.Request) error {
	if phase := Phase(h.phase.Load()); phase != Ready {
		return notReady(phase)
	}
	return writeStatus(w, "ready")
}

func notReady(phase Phase) error {
	if phase == Draining {
		return &engine.Error{Code: engine.Unavailable, Message: "Openwit is shutting down"}
	}
	return &engine.Error{Code: engine.Unavailable, Message: "Openwit is starting: wait until /ready answers 200"}
}

func (h *Handler) metrics(w http.ResponseWriter, r *http.Request) error {
	if h.options.Metrics == nil {
		return refuse(http.StatusNotFound, "this collector serves its metrics as service::telemetry::metrics says, and not here")
	}
	h.options.Metrics.ServeHTTP(w, r)
	return nil
}

func (h *Handler) flush(w http.ResponseWriter, r *http.Request) error {
	if err := h.options.Store.Flush(r.Context()); err != nil {
		return &engine.Error{Code: engine.Unavailable, Message: "the flush did not finish: " + err.Error()}
	}
	return writeStatus(w, "flushed")
}

func (h *Handler) storage(w http.ResponseWriter, r *http.Request) error {
	storage, err := h.options.Store.Storage(r.Context())
	if err != nil {
		return err
	}
	return writeJSON(w, storage)
}

func (h *Handler) listQueries(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, map[string][]engine.Query{"queries": h.options.Engine.Queries()})
}

func (h *Handler) cancelQuery(w http.ResponseWriter, r *http.Request) error {
	id, err := strconv.ParseUint(r.PathValue("id"), 10, 64)
	if err != nil || !h.options.Engine.Cancel(id) {
		return refuse(http.StatusNotFound, fmt.Sprintf("no query with the id %.40q is running: GET /admin/queries lists them", r.PathValue("id")))
	}
	return writeStatus(w, "canceled")
}

func profile(w http.ResponseWriter, r *http.Request) error {
	switch name := r.PathValue("name"); name {
	case "cpu":
		pprof.Profile(w, r)
	case "heap", "allocs", "goroutine":
		pprof.Handler(name).ServeHTTP(w, r)
	default:
		return refuse(http.StatusNotFound, "the profiles are cpu, heap, allocs and goroutine")
	}
	return nil
}
