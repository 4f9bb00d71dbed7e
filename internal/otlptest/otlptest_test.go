package otlptest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/xpdata"
)

func TestASeedGivesTheSameRecords(t *testing.T) {
	for name, draw := range map[string]func(seed uint64) []string{
		"logs":    func(seed uint64) []string { return Records(New(seed).Logs(100)) },
		"traces":  func(seed uint64) []string { return Records(New(seed).Traces(100)) },
		"metrics": func(seed uint64) []string { return Records(New(seed).Metrics(100)) },
		"fleet":   func(seed uint64) []string { return Records(NewFleet(seed).Logs(100)) },
	} {
		assert.Len(t, draw(1), 100, name)
		assert.Equal(t, draw(1), draw(1), name)
		assert.NotEqual(t, draw(1), draw(2), name)
	}
}

func TestRecordsIgnoresKeyOrderButNotTypes(t *testing.T) {
	record := func(fill func(*xpdata.MapBuilder)) []string {
		logs := plog.NewLogs()
		var attributes xpdata.MapBuilder
		fill(&attributes)
		attributes.UnsafeIntoMap(logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Attributes())
		return Records(logs)
	}
	want := record(func(m *xpdata.MapBuilder) { m.AppendEmpty("a").SetInt(1); m.AppendEmpty("b") })
	assert.Equal(t, want, record(func(m *xpdata.MapBuilder) {
		m.AppendEmpty("b")
		m.AppendEmpty("a").SetInt(2)
		m.AppendEmpty("a").SetInt(1)
	}))
	assert.NotEqual(t, want, record(func(m *xpdata.MapBuilder) { m.AppendEmpty("a").SetDouble(1); m.AppendEmpty("b") }))
	assert.NotEqual(t, want, record(func(m *xpdata.MapBuilder) { m.AppendEmpty("a").SetInt(1) }))
}

func TestWithoutCountsRepeats(t *testing.T) {
	assert.Equal(t, []string{"a"}, without([]string{"a", "b", "a"}, []string{"b", "a", "c"}))
}
