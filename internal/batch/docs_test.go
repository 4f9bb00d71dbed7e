package batch

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/schema"
)

func TestTheManualNamesEveryColumnAndWord(t *testing.T) {
	page, err := os.ReadFile("../../docs/tables.md")
	require.NoError(t, err)
	names := slices.Concat(SpanKinds, StatusCodes, Temporalities, MetricTypes, BodyTypes, levels[:], levelFields[:])
	for _, table := range schema.Tables {
		for _, field := range table.Builtins() {
			if field != schema.Overflow && field != schema.Exact {
				names = append(names, field.Name)
			}
		}
	}
	for _, name := range names {
		assert.True(t, name == "" || strings.Contains(string(page), "`"+name+"`"), "%s is missing", name)
	}
}
