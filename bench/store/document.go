package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/openwit/openwit/bench/question"
	"github.com/openwit/openwit/bench/workload"
	"github.com/openwit/openwit/internal/jsontext"
)

// appendMember adds to a JSON object that has been begun.
func appendMember(dst []byte, key string, value pcommon.Value) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	dst = append(jsontext.AppendString(dst, key), ':')
	if value.Type() == pcommon.ValueTypeStr {
		return jsontext.AppendString(dst, value.Str())
	}
	return append(dst, value.AsString()...)
}

// beginDocument starts a record's JSON object with its time, and the members of some of its maps.
func beginDocument(dst []byte, timeKey string, row workload.Row, flattened ...pcommon.Map) []byte {
	dst = append(jsontext.AppendString(append(dst, '{'), timeKey), `:"`...)
	dst = append(time.Unix(0, row.Time).UTC().AppendFormat(dst, time.RFC3339Nano), '"')
	for _, members := range flattened {
		for key, value := range members.All() {
			dst = appendMember(dst, key, value)
		}
	}
	return dst
}

// plainName is a field's name for stores in which a dot has a meaning.
func plainName(name string) string { return strings.ReplaceAll(name, ".", "_") }

// replyRow is one row of a reply, by column name.
type replyRow map[string]json.RawMessage

func (r replyRow) text(name string) string {
	var text string
	if json.Unmarshal(r[name], &text) != nil {
		return string(r[name])
	}
	return text
}

// Every store is asked to give a group's time, keys and measures these names.
const bucketName = "bucket"

func keyName(i int) string     { return "k" + strconv.Itoa(i) }
func measureName(i int) string { return "m" + strconv.Itoa(i) }

// answerOf reads a reply whose whole rows have their time and label under the given names.
func answerOf(q *question.Question, rows []replyRow, timeName, labelName string) (question.Answer, error) {
	var keyNames []string
	if len(q.Measures) == 0 {
		keyNames = []string{labelName}
	} else if timeName = bucketName; q.Bucket == 0 {
		timeName = ""
	}
	for i := range q.By {
		keyNames = append(keyNames, keyName(i))
	}
	answer := question.Answer{}
	for _, row := range rows {
		var key []string
		var values []float64
		var failure error
		if timeName != "" {
			at, err := time.Parse(time.RFC3339Nano, row.text(timeName))
			key, failure = append(key, question.TimeKey(at.UnixNano())), err
		}
		for _, name := range keyNames {
			key = append(key, row.text(name))
		}
		for i := range q.Measures {
			value, err := strconv.ParseFloat(row.text(measureName(i)), 64)
			values, failure = append(values, value), errors.Join(failure, err)
		}
		if failure != nil {
			return nil, failure
		}
		answer[question.Key(key...)] = values
	}
	if len(answer) != len(rows) {
		return nil, fmt.Errorf("%d of the reply's rows are repeats", len(rows)-len(answer))
	}
	return answer, nil
}

// answerOfLines reads a reply of one JSON object a line.
func answerOfLines(q *question.Question, reply []byte, timeName, labelName string) (question.Answer, error) {
	var rows []replyRow
	for line := range strings.Lines(string(reply)) {
		var row replyRow
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			return nil, fmt.Errorf("read %.200q: %w", line, err)
		}
		rows = append(rows, row)
	}
	return answerOf(q, rows, timeName, labelName)
}
