package guardextension

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/openwit/openwit/internal/access"
)

const (
	protobufType = "application/x-protobuf"
	jsonType     = "application/json"
)

// GetHTTPHandler returns the OTLP/HTTP middleware. The receiver runs it inside its own
// decompression and size limit.
func (g *guard) GetHTTPHandler(context.Context) (extensionmiddleware.WrapHTTPHandlerFunc, error) {
	return func(_ context.Context, next http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			err := g.supervisor.Do("an OTLP request", func() error {
				if g.admitSender(w, r) && g.admitBody(w, r) {
					next.ServeHTTP(w, r)
				}
				return nil
			})
			if err != nil {
				writeStatus(w, r, http.StatusInternalServerError, codes.Internal, err)
			}
		}), nil
	}, nil
}

func (g *guard) admitSender(w http.ResponseWriter, r *http.Request) bool {
	err := g.policy.CheckRequest(r)
	if err == nil {
		return true
	}
	reason, code := reasonForeign, codes.PermissionDenied
	if errors.Is(err, access.ErrToken) {
		reason, code = reasonToken, codes.Unauthenticated
	}
	g.countRefusal(r.Context(), reason)
	writeStatus(w, r, access.Challenge(w.Header(), err), code, err)
	return false
}

// admitBody checks a JSON body and puts it back for the receiver. It leaves protobuf unread.
func (g *guard) admitBody(w http.ResponseWriter, r *http.Request) bool {
	shape := g.shapes[r.URL.Path]
	if shape == nil || r.Method != http.MethodPost || mediaType(r) != jsonType {
		return true
	}
	body, err := io.ReadAll(r.Body)
	if err == nil {
		// Windows tools start a file with a byte order mark, which the receiver would refuse.
		body = bytes.TrimPrefix(body, []byte("\uFEFF"))
		err = shape.Check(body)
	}
	if err == nil {
		r.Body = io.NopCloser(bytes.NewReader(body))
		return true
	}
	httpStatus := http.StatusBadRequest
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		httpStatus = http.StatusRequestEntityTooLarge
		err = fmt.Errorf("the body is over %d bytes; send smaller requests, or raise max_request_body_size", tooLarge.Limit)
	}
	g.countRefusal(r.Context(), reasonBody)
	writeStatus(w, r, httpStatus, codes.InvalidArgument, fmt.Errorf("nothing was stored: %w", err))
	return false
}

func mediaType(r *http.Request) string {
	header := r.Header.Get("Content-Type")
	if header == protobufType || header == jsonType {
		return header
	}
	parsed, _, _ := mime.ParseMediaType(header)
	return parsed
}

// writeStatus answers as OTLP/HTTP prescribes: with a Status message in the request's encoding.
func writeStatus(w http.ResponseWriter, r *http.Request, httpStatus int, code codes.Code, cause error) {
	contentType, marshal := jsonType, protojson.Marshal
	if mediaType(r) == protobufType {
		contentType, marshal = protobufType, proto.Marshal
	}
	// Only invalid UTF-8 could fail to marshal.
	body, _ := marshal(status.New(code, strings.ToValidUTF8(cause.Error(), "\uFFFD")).Proto())
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(httpStatus)
	_, _ = w.Write(body)
}
