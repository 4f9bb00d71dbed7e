package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/openwit/openwit/searchsvc/engine"
)

// format writes a result in one form.
type format interface {
	encode(result *engine.Result) error
}

func (h *Handler) sql(w http.ResponseWriter, r *http.Request) error {
	// An HTTP/1.0 client cannot tell a broken stream from its end.
	out := &reply{w: w, pool: &h.blocks, maxHeld: h.options.HeldBytes, streams: r.ProtoAtLeast(1, 1)}
	request := engine.Request{Client: r.RemoteAddr}
	form, err := readSettings(r.URL.Query(), &request, out)
	if err != nil {
		return refuse(http.StatusBadRequest, err.Error())
	}
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	s, err := parseBody(body)
	if err != nil {
		return refuse(http.StatusBadRequest, err.Error())
	}
	request.SQL, request.Params = s.SQL, s.Params

	defer out.release()
	err = h.options.Engine.Run(r.Context(), request, func(ctx context.Context, result *engine.Result) error {
		return out.fill(ctx, result, form)
	})
	if err == nil {
		out.finish()
		return nil
	}
	if !out.started {
		return err
	}
	if _, isNDJSON := form.(*ndjsonFormat); isNDJSON {
		out.sendLast(appendError(nil, engine.AsError(err)))
	}
	return fmt.Errorf("%w: %w", err, http.ErrAbortHandler)
}

// readSettings applies the URL's parameters to the request and its reply.
func readSettings(settings url.Values, request *engine.Request, out *reply) (format, error) {
	var exactText bool
	for _, setting := range [...]struct {
		name string
		off  *bool
	}{{"pushdown", &request.NoPushdown}, {"indexes", &request.NoIndexes}, {"formula_guard", &exactText}} {
		switch value := settings.Get(setting.name); strings.ToLower(value) {
		case "", "on", "true", "1":
		case "off", "false", "0":
			*setting.off = true
		default:
			return nil, fmt.Errorf("%s is on or off, not %.40q", setting.name, value)
		}
	}
	switch name := settings.Get("format"); strings.ToLower(name) {
	case "", "json":
		// One document is of no use until it is whole, and holding it gives every failure its status.
		out.contentType, out.streams = jsonType, false
		return &jsonFormat{out: out}, nil
	case "ndjson":
		out.contentType = "application/x-ndjson"
		return &ndjsonFormat{out: out}, nil
	case "csv":
		out.contentType = "text/csv; charset=utf-8"
		return &csvFormat{out: out, exactText: exactText}, nil
	case "arrow":
		out.contentType = "application/vnd.apache.arrow.stream"
		return &arrowFormat{out: out}, nil
	default:
		return nil, fmt.Errorf("format is json, ndjson, csv or arrow, not %.40q", name)
	}
}
