package httpapi

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/openwit/openwit/searchsvc/planner"
	"github.com/openwit/openwit/searchsvc/query"
)

const (
	// maxBodyBytes has room for the longest statement and parameters, with their escapes.
	maxBodyBytes = 8 * planner.MaxSQLBytes
	// bodyTimeout keeps a client that stalls from holding its connection for ever.
	bodyTimeout = time.Minute

	bodyForms = `send SQL text, or JSON such as {"sql": "SELECT * FROM logs WHERE service = ?", "params": ["checkout"]}`
)

// statement is the content of a request's body.
type statement struct {
	SQL    string        `json:"sql"`
	Params []query.Param `json:"params"`
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, refuse(http.StatusUnsupportedMediaType, fmt.Sprintf("the body must not be compressed, but its Content-Encoding is %.40q", encoding))
	}
	// A connection that has no deadlines is none the worse for these failing.
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, refuse(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d MiB", maxBodyBytes>>20))
	}
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "the body did not arrive whole: "+err.Error())
	}
	_ = connection.SetReadDeadline(time.Time{})
	return body, nil
}

// parseBody goes by the content alone, since curl labels every body as a form and fetch() as text.
// No statement begins as JSON or a form does.
func parseBody(body []byte) (statement, error) {
	body, isText := decodeText(body)
	if !isText {
		return statement{}, errors.New("the body is not valid UTF-8")
	}
	var s statement
	var err error
	switch trimmed := bytes.TrimSpace(body); {
	case len(trimmed) == 0:
		return s, errors.New("the body is empty: " + bodyForms)
	case trimmed[0] == '{':
		err = json.Unmarshal(trimmed, &s)
	case trimmed[0] == '"' && json.Valid(trimmed):
		err = json.Unmarshal(trimmed, &s.SQL)
	case bytes.HasPrefix(trimmed, []byte("sql=")):
		s.SQL, err = url.QueryUnescape(string(trimmed[len("sql="):]))
	default:
		s.SQL = string(body)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return s, fmt.Errorf("%q cannot be a JSON %s: %s", mismatch.Field, mismatch.Value, bodyForms)
	}
	if err != nil {
		return s, fmt.Errorf("the body cannot be read (%w): %s", err, bodyForms)
	}
	if strings.TrimSpace(s.SQL) == "" {
		return s, errors.New(`the body has no "sql": ` + bodyForms)
	}
	return s, nil
}

// decodeText drops a byte order mark, and converts the UTF-16 in which Windows tools save files.
func decodeText(body []byte) (text []byte, valid bool) {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(body, []byte{0xff, 0xfe}):
		order = binary.LittleEndian
	case bytes.HasPrefix(body, []byte{0xfe, 0xff}):
		order = binary.BigEndian
	default:
		return bytes.TrimPrefix(body, []byte("\uFEFF")), utf8.Valid(body)
	}
	units := make([]uint16, len(body)/2-1)
	for i := range units {
		units[i] = order.Uint16(body[2+2*i:])
	}
	return []byte(string(utf16.Decode(units))), len(body)%2 == 0
}
