package access

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

func TestHostAndOrigin(t *testing.T) {
	listed := Policy{AllowedHosts: []string{"otel.example", "*.corp.example"}}
	open := Policy{AllowUnauthenticated: true}
	for _, test := range []struct {
		policy       Policy
		host, origin string
		want         error
	}{
		{Policy{}, "localhost:4380", "", nil},
		{Policy{}, "LOCALHOST.", "", nil},
		{Policy{}, "[::1]:4380", "http://127.0.0.1:3000", nil},
		{Policy{}, "", "", ErrForeign},
		{Policy{}, "localhost.other.example", "", ErrForeign},
		{Policy{}, "192.0.2.1:4380", "", ErrForeign},
		{Policy{}, "localhost", "null", ErrForeign},
		{Policy{}, "localhost", "http://localhost@other.example", ErrForeign},
		{listed, "otel.example:4318", "https://app.corp.example", nil},
		{listed, "notcorp.example", "", ErrForeign},
		{Policy{AllowedHosts: []string{"*"}}, "other.example", "https://third.example", nil},
		{open, "192.0.2.1:4380", "http://192.0.2.1:4380", nil},
		{open, "192.0.2.1:4380", "http://192.0.2.2", ErrForeign},
		{open, "other.example", "", ErrForeign},
	} {
		assert.ErrorIs(t, test.policy.check("", test.host, test.origin), test.want, "%+v", test)
	}
}

func FuzzOnlyTheTokenAdmits(f *testing.F) {
	for _, header := range []string{"", "Bearer", "Bearer ", "Bearer secret", "bearer  secret ", "Bearer secrets", "Basic secret", "secret"} {
		f.Add(header, "localhost", "")
		f.Add(header, "other.example", "https://other.example")
	}
	f.Fuzz(func(t *testing.T, header, host, origin string) {
		err := Policy{Token: "secret\n"}.check(header, host, origin)
		if len(header) > 7 && strings.EqualFold(header[:7], "bearer ") && strings.TrimSpace(header[7:]) == "secret" {
			require.NoError(t, err)
		} else {
			require.ErrorIs(t, err, ErrToken)
		}
		require.ErrorIs(t, Policy{Token: " "}.check(header, host, origin), ErrToken)
	})
}

func TestCheckListener(t *testing.T) {
	for _, endpoint := range []string{"localhost:1", "127.0.0.1:0", "[::1]:4317"} {
		assert.NoError(t, CheckListener(endpoint, false, false))
	}
	for _, endpoint := range []string{":4317", "0.0.0.0:4317", "[::]:4317", "otel.example:4317"} {
		assert.ErrorContains(t, CheckListener(endpoint, false, false), "OPENWIT_TOKEN")
		assert.NoError(t, CheckListener(endpoint, true, false))
		assert.NoError(t, CheckListener(endpoint, false, true))
	}
	for _, endpoint := range []string{"", "4317", "http://localhost:4317"} {
		assert.ErrorContains(t, CheckListener(endpoint, true, true), "host:port")
	}
}

func TestMiddleware(t *testing.T) {
	serve := func(policy Policy, url string) *httptest.ResponseRecorder {
		recorder := httptest.NewRecorder()
		isHealth := func(r *http.Request) bool { return r.URL.Path == "/health" }
		policy.Middleware(http.NotFoundHandler(), isHealth).ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, url, nil))
		return recorder
	}
	refusal := serve(Policy{Token: "secret"}, "http://localhost/sql")
	assert.Equal(t, http.StatusUnauthorized, refusal.Code)
	assert.Equal(t, "Bearer", refusal.Header().Get("WWW-Authenticate"))
	assert.Contains(t, refusal.Body.String(), `{"error":{"message":"unauthenticated`)
	assert.Equal(t, http.StatusNotFound, serve(Policy{Token: "secret"}, "http://localhost/health").Code)
	assert.Equal(t, http.StatusNotFound, serve(Policy{}, "http://localhost/sql").Code)
	assert.Equal(t, http.StatusForbidden, serve(Policy{}, "http://other.example/health").Code)
}

type stream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s stream) Context() context.Context { return s.ctx }

func TestInterceptors(t *testing.T) {
	for want, policy := range map[codes.Code]Policy{
		codes.Aborted:          {Token: "secret"},
		codes.Unauthenticated:  {Token: "another"},
		codes.PermissionDenied: {},
	} {
		ctx := metadata.NewIncomingContext(t.Context(), metadata.Pairs("authorization", "Bearer secret", ":authority", "other.example"))
		reached := status.Error(codes.Aborted, "the handler was reached")
		_, err := policy.UnaryInterceptor()(ctx, nil, nil, func(context.Context, any) (any, error) { return nil, reached })
		assert.Equal(t, want, status.Code(err))
		err = policy.StreamInterceptor()(nil, stream{ctx: ctx}, nil, func(any, grpc.ServerStream) error { return reached })
		assert.Equal(t, want, status.Code(err))
	}
}
