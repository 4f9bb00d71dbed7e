package batch

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/openwit/openwit/internal/schema"
)

// Schema is the Arrow schema of a table's payloads. Only its metadata differs between tables.
func Schema(table schema.Table) *arrow.Schema {
	metadata := arrow.NewMetadata([]string{"openwit.table"}, []string{table.String()})
	return arrow.NewSchema([]arrow.Field{
		{Name: "key", Type: arrow.BinaryTypes.Binary},
		{Name: "data", Type: arrow.BinaryTypes.Binary},
	}, &metadata)
}
