package httpapi

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/openwit/openwit/searchsvc/engine"
)

// arrowFormat writes an Arrow IPC stream.
type arrowFormat struct {
	out    *reply
	writer *ipc.Writer
}

func (f *arrowFormat) encode(result *engine.Result) error {
	if err := result.Records(f); err != nil {
		return err
	}
	return f.writer.Close()
}

func (f *arrowFormat) Schema(schema *arrow.Schema) error {
	f.writer = ipc.NewWriter(f.out, ipc.WithSchema(schema))
	return nil
}

func (f *arrowFormat) Record(record arrow.RecordBatch) error { return f.writer.Write(record) }
