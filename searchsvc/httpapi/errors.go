package httpapi

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/searchsvc/engine"
)

const jsonType = "application/json"

// refusal is a fault in a request's HTTP rather than in its query.
type refusal struct {
	status  int
	message string
}

func refuse(status int, message string) error { return &refusal{status, message} }

func (r *refusal) Error() string { return r.message }

func statusOf(code engine.Code) int {
	switch code {
	case engine.Invalid, engine.TimeLimit, engine.MemoryLimit, engine.ResultLimit:
		return http.StatusBadRequest
	case engine.Canceled:
		return http.StatusConflict
	case engine.Busy:
		return http.StatusTooManyRequests
	case engine.Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// writeError answers with an error, and returns the status that it gave.
func writeError(w http.ResponseWriter, err error) int {
	failure := engine.AsError(err)
	status := statusOf(failure.Code)
	if refused, ok := errors.AsType[*refusal](err); ok {
		status, failure.Code = refused.status, engine.Invalid
	}
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_, _ = w.Write(appendError(nil, failure)) // a client that has left needs no answer
	return status
}

func appendError(dst []byte, failure *engine.Error) []byte {
	dst = jsontext.AppendString(append(dst, `{"error":{"code":`...), string(failure.Code))
	dst = jsontext.AppendString(append(dst, `,"message":`...), failure.Message)
	return append(dst, "}}\n"...)
}

func writeJSON[T any](w http.ResponseWriter, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", jsonType)
	_, _ = w.Write(append(text, '\n')) // a client that has left needs no answer
	return nil
}
