package access

import (
	"encoding/json"
	"errors"
	"net/http"
)

// CheckRequest returns an error that wraps ErrToken or ErrForeign if the request is not admitted.
func (p Policy) CheckRequest(r *http.Request) error {
	return p.check(r.Header.Get("Authorization"), r.Host, r.Header.Get("Origin"))
}

// Challenge sets the headers that go with a refusal, and returns its HTTP status.
func Challenge(header http.Header, refusal error) int {
	if errors.Is(refusal, ErrToken) {
		header.Set("WWW-Authenticate", "Bearer")
		return http.StatusUnauthorized
	}
	return http.StatusForbidden
}

// Middleware answers a request that is not admitted with 401 or 403 and {"error": {"message": …}}.
// Requests for which open returns true need no token; open may be nil.
func (p Policy) Middleware(next http.Handler, open func(*http.Request) bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := p.CheckRequest(r)
		if err == nil || errors.Is(err, ErrToken) && open != nil && open(r) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.WriteHeader(Challenge(w.Header(), err))
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(map[string]map[string]string{"error": {"message": err.Error()}})
	})
}
