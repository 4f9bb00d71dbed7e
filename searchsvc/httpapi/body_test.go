package httpapi

import (
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/searchsvc/engine"
)

var goodBodies = map[string]string{
	"SELECT 1+1, 'a%20b&c=d'":                                       `[[2,"a%20b&c=d"]]`,
	"\uFEFFSELECT 1;\r\n":                                           `[[1]]`,
	"-- a comment\nSELECT 1 ; -- and another":                       `[[1]]`,
	"\xff\xfeS\x00E\x00L\x00E\x00C\x00T\x00 \x00'\x00\xac\x20'\x00": `[["€"]]`,
	"\xfe\xff\x00S\x00E\x00L\x00E\x00C\x00T\x00 \x001":              `[[1]]`,
	"\uFEFF\n {\"sql\": \"SELECT 1;\"}\n":                           `[[1]]`,
	`{"sql": "SELECT 1", "params": null}`:                           `[[1]]`,
	`"SELECT 1"`:                                                    `[[1]]`,
	"sql=SELECT+1%2B1":                                              `[[2]]`,
	`{"sql": "SELECT ?, ?, ?, ?", "params": [9007199254740993, "it's", true, null]}`: `[[9007199254740993,"it's",true,null]]`,
}

func TestBodiesAsPeopleSendThem(t *testing.T) {
	s := newService(t)
	for body, rows := range goodBodies {
		for _, contentType := range []string{"", "application/x-www-form-urlencoded", "application/json", "text/plain;charset=UTF-8"} {
			assert.Equal(t, rows, rowsOf(t, s.post("/sql", body, "Content-Type", contentType)), "%q as %s", body, contentType)
		}
	}
}

func TestBadRequestsNameTheirFault(t *testing.T) {
	s := newService(t)
	for body, message := range map[string]string{
		"":                                  "the body is empty",
		"\uFEFF \n":                         "the body is empty",
		"SELECT '\xff'":                     "not valid UTF-8",
		"\xff\xfeS":                         "not valid UTF-8",
		"SELECT 1\x00":                      "NUL",
		`{"sql": "SELECT 1"`:                "the body cannot be read",
		`{"query": "SELECT 1"}`:             `has no "sql"`,
		`{"sql": 1}`:                        `"sql" cannot be a JSON number`,
		`{"sql": "SELECT ?", "params": {}}`: `"params" cannot be a JSON object`,
		`{"sql": "SELECT ?", "params": []}`: "parameter",
		"sql=SELECT 100%":                   "the body cannot be read",
		"SELEC 1":                           "syntax error",
		"SELECT 1; SELECT 2":                "one at a time",
		"SELECT servce FROM logs":           "service",
		"SELECT 'x'::INTEGER FROM range(1)": "Could not convert",
		"DELETE FROM logs":                  "read-only",
	} {
		s.send(http.MethodPost, "/sql", body).requireError(t, http.StatusBadRequest, engine.Invalid, message)
	}
	s.send(http.MethodPost, "/sql?format=xml", "SELECT 1").requireError(t, http.StatusBadRequest, engine.Invalid, `not "xml"`)
	s.send(http.MethodPost, "/sql?pushdown=of", "SELECT 1").requireError(t, http.StatusBadRequest, engine.Invalid, "pushdown is on or off")
	s.send(http.MethodPost, "/sql", "SELECT 1", "Content-Encoding", "gzip").requireError(t, http.StatusUnsupportedMediaType, engine.Invalid, "compressed")
	s.send(http.MethodPost, "/sql", strings.Repeat(" ", maxBodyBytes+1)).requireError(t, http.StatusRequestEntityTooLarge, engine.Invalid, "2 MiB")
}

func FuzzParseBody(f *testing.F) {
	for body := range goodBodies {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		s, err := parseBody(body)
		if err != nil {
			require.True(t, utf8.ValidString(err.Error()))
			return
		}
		require.NotEmpty(t, strings.TrimSpace(s.SQL))
	})
}
