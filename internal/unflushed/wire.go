// Package unflushed carries a store's unflushed batches, and the request to flush them, to a
// search service in another process, over Arrow Flight.
package unflushed

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/schema"
)

const (
	protocolVersion = 1
	flushAction     = "flush"
	// maxMessageBytes is gRPC's own ceiling, which is above the largest batch.
	maxMessageBytes = math.MaxInt32
	// An encapsulated Arrow message starts with this marker and the length of its header.
	continuation = 0xffffffff
	prefixBytes  = 8
)

// request is the ticket of a DoGet and the body of a flush action. It names the run of the WAL that
// the caller means, since a port may have passed to another process.
type request struct {
	Version int    `json:"version"`
	WAL     string `json:"wal"`
	Epoch   int64  `json:"epoch"`
	// Table and FromID ask for that table's batches from this row id on.
	Table  string `json:"table,omitempty"`
	FromID int64  `json:"from_id,omitempty"`
}

func decodeRequest(data []byte) (request, error) {
	var r request
	if err := json.Unmarshal(data, &r); err != nil {
		return r, fmt.Errorf("the request is not valid: %w", err)
	}
	if r.Version != protocolVersion {
		return r, fmt.Errorf("the request has version %d and this collector speaks %d: run the same release on both sides", r.Version, protocolVersion)
	}
	return r, nil
}

// splitMessage takes an encapsulated Arrow message apart, as Flight carries it.
func splitMessage(message []byte) (header, body []byte) {
	end := prefixBytes + binary.LittleEndian.Uint32(message[4:])
	return message[prefixBytes:end], message[end:]
}

// schemaMessage opens a stream, so that any Flight client can read it.
func schemaMessage(table schema.Table) *flight.FlightData {
	header, _ := splitMessage(flight.SerializeSchema(batch.Schema(table), memory.DefaultAllocator))
	return &flight.FlightData{DataHeader: header}
}

// encodeBatch puts the origin in the app metadata: FirstID and ReceivedAt, then the dataset.
func encodeBatch(b *batch.Batch) *flight.FlightData {
	origin := binary.LittleEndian.AppendUint64(make([]byte, 0, 16+len(b.Dataset)), uint64(b.FirstID))
	origin = binary.LittleEndian.AppendUint64(origin, uint64(b.ReceivedAt))
	header, body := splitMessage(b.Payload)
	return &flight.FlightData{DataHeader: header, DataBody: body, AppMetadata: append(origin, b.Dataset...)}
}

func decodeBatch(data *flight.FlightData) (*batch.Batch, error) {
	origin := data.AppMetadata
	if len(origin) < 16 {
		return nil, errors.New("a batch came without its origin")
	}
	var prefix [prefixBytes]byte
	binary.LittleEndian.PutUint32(prefix[:], continuation)
	binary.LittleEndian.PutUint32(prefix[4:], uint32(len(data.DataHeader)))
	return batch.Open(slices.Concat(prefix[:], data.DataHeader, data.DataBody), batch.Origin{
		FirstID:    int64(binary.LittleEndian.Uint64(origin)),
		ReceivedAt: int64(binary.LittleEndian.Uint64(origin[8:])),
		Dataset:    string(origin[16:]),
	})
}

// From gives those of a table's batches, ordered by id, that start at or after a row id.
func From(batches []*batch.Batch, id int64) []*batch.Batch {
	at, _ := slices.BinarySearchFunc(batches, id, func(b *batch.Batch, id int64) int { return cmp.Compare(b.FirstID, id) })
	return slices.Clip(batches[at:])
}
