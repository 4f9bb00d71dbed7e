package batch

import (
	"strings"
	"unsafe"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/internal/schema"
)

var levels = [...]string{"trace", "debug", "info", "warn", "error", "fatal"}

// levelFields are the names under which logging libraries put the level, most trusted first.
var levelFields = [...]string{"level", "log.level", "severity", "severity_text", "loglevel", "log_level", "levelname", "lvl"}

// level judges a record by its severity number, else its severity text, else a level field among
// its attributes, else one in its body, which is given as stored.
func (e *encoder) level(record plog.LogRecord, body []byte) string {
	if number := record.SeverityNumber(); number >= plog.SeverityNumberTrace && number <= plog.SeverityNumberFatal4 {
		return levels[(number-1)/4]
	}
	if level := levelOfText(record.SeverityText()); level != "" {
		return level
	}
	var found foundLevels
	for key, value := range record.Attributes().All() {
		if field := levelField(key); field >= 0 {
			found[field] = levelOfValue(value)
		}
	}
	if level := found.best(); level != "" {
		return level
	}
	if jsontext.OpensObject(body) {
		e.walker.Members(body, func(key []byte, value jsontext.Value) {
			if field := levelField(borrow(key)); field >= 0 {
				found[field] = levelOfJSON(value)
			}
		})
	}
	if level := found.best(); level != "" {
		return level
	}
	return unknownWord
}

// foundLevels holds the level that each of levelFields gave, if any.
type foundLevels [len(levelFields)]string

func (f *foundLevels) best() string {
	for _, level := range f {
		if level != "" {
			return level
		}
	}
	return ""
}

// borrow reads bytes as a string that must not outlive them.
func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func levelField(key string) int {
	if key == "" || key[0]|0x20 != 'l' && key[0]|0x20 != 's' {
		return -1
	}
	for i, field := range &levelFields {
		if len(field) == len(key) && strings.EqualFold(field, key) {
			return i
		}
	}
	return -1
}

func levelOfValue(value pcommon.Value) string {
	if value.Type() == pcommon.ValueTypeInt {
		return levelOfNumber(value.Int())
	}
	return levelOfText(value.Str())
}

func levelOfJSON(value jsontext.Value) string {
	switch value.Kind {
	case schema.Int:
		return levelOfNumber(value.Word)
	case schema.String:
		return levelOfText(borrow(value.Text))
	}
	return ""
}

// levelOfNumber knows the numbers of pino and Bunyan: 10 for trace, up to 60 for fatal.
func levelOfNumber(number int64) string {
	if number < 10 || number > 60 || number%10 != 0 {
		return ""
	}
	return levels[number/10-1]
}

// levelOfText returns "" for a spelling that it does not know.
func levelOfText(text string) string {
	text = strings.TrimSpace(text)
	if last := len(text) - 1; last > 0 && text[last] >= '1' && text[last] <= '5' {
		text = text[:last] // OpenTelemetry's INFO2, PostgreSQL's DEBUG5
	}
	var lower [len("informational")]byte
	if len(text) > len(lower) {
		return ""
	}
	for i := range len(text) {
		lower[i] = text[i] | 0x20
	}
	switch string(lower[:len(text)]) {
	case "trace", "trc", "t", "verbose", "vrb", "v", "finer", "finest", "silly":
		return "trace"
	case "debug", "dbg", "dbug", "d", "fine", "config":
		return "debug"
	case "info", "inf", "i", "information", "informational", "notice", "log":
		return "info"
	case "warn", "wrn", "w", "warning":
		return "warn"
	case "error", "err", "eror", "erro", "e", "severe", "fail":
		return "error"
	case "fatal", "ftl", "f", "critical", "crit", "alert", "emerg", "emergency", "panic", "dpanic":
		return "fatal"
	}
	return ""
}
