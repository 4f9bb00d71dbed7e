package sqlshell

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/exit"
)

// shell runs the command against a server that replies with the query's own text.
func shell(t *testing.T, status int, stdin string, args ...string) (string, error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query, _ := io.ReadAll(r.Body)
		w.WriteHeader(status)
		_, _ = w.Write(query)
	}))
	defer server.Close()
	var out strings.Builder
	command := Command()
	command.SilenceErrors, command.SilenceUsage = true, true
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&out)
	command.SetArgs(append(args, "--address", server.URL))
	err := command.ExecuteContext(t.Context())
	return out.String(), err
}

func TestTableAlignsAndEscapes(t *testing.T) {
	out, err := shell(t, http.StatusOK, "\uFEFF"+`{"columns": [{"name": "text"}, {"name": "n"}], "stats": {"elapsed_ms": 1.26},
		"rows": [["数据库", 18446744073709551615], ["a\n\u001b", -1], [{"k":1}, null]]}`)
	require.NoError(t, err)
	assert.Equal(t, `text      | n
----------+---------------------
数据库    | 18446744073709551615
a\n\u001b |                   -1
{"k":1}   | NULL
(3 rows, 1.3 ms)
`, out)
}

func TestOnlyCSVIntoAPipeIsExact(t *testing.T) {
	const text = "\"a\u202e\"\r\nb"
	out, err := shell(t, http.StatusOK, "", "--format", "csv", text)
	require.NoError(t, err)
	assert.Equal(t, text, out)
	out, err = shell(t, http.StatusOK, text, "--format", "ndjson", "-")
	require.NoError(t, err)
	assert.Equal(t, "\"a\\u202e\"\r\nb\n", out)
}

func TestFailures(t *testing.T) {
	for _, test := range []struct {
		status int
		args   []string
		code   int
		says   string
	}{
		{http.StatusOK, nil, 2, "give a query"},
		{http.StatusOK, []string{"SELECT", "1"}, 2, "quotes"},
		{http.StatusOK, []string{"-f", "xml", "x"}, 2, "xml"},
		{http.StatusOK, []string{`{"columns": [{"name": "a"}], "rows": [[1]`}, 1, "incomplete"},
		{http.StatusOK, []string{`{"columns": [{"name": "a"}], "rows": [[1, 2]]}`}, 1, "2 values for 1 columns"},
		{http.StatusBadRequest, []string{`{"error": {"message": "no such column"}}`}, 1, "no such column"},
		{http.StatusUnauthorized, []string{"x"}, 3, "OPENWIT_TOKEN"},
		{http.StatusNotFound, []string{"x"}, 3, "404"},
	} {
		out, err := shell(t, test.status, "", test.args...)
		assert.ErrorContains(t, err, test.says)
		assert.Equal(t, test.code, exit.Code(err), err)
		assert.Empty(t, out)
	}
}
