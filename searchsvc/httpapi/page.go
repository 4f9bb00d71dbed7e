package httpapi

import (
	_ "embed"
	"html"
	"net/http"
	"strings"
)

//go:embed page.html
var page string

func (h *Handler) frontPage(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	_, _ = strings.NewReplacer( // a client that has left needs no answer
		"{{http}}", html.EscapeString(r.Host),
		"{{otlp_grpc}}", html.EscapeString(h.options.OTLPGRPC),
		"{{otlp_http}}", html.EscapeString(h.options.OTLPHTTP),
	).WriteString(w, page)
	return nil
}
