package bucket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
)

// recordVersion is the version of the small JSON objects by which a bucket describes itself.
const recordVersion = 1

// record is the envelope of those objects. Checksum is the CRC-32C of Body as it is written.
type record struct {
	Format       string          `json:"format"`
	Version      int             `json:"version"`
	OldestReader int             `json:"oldest_reader"`
	Checksum     uint32          `json:"crc32c"`
	Body         json.RawMessage `json:"body"`
}

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

func encodeRecord[T any](format string, body T) ([]byte, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(record{format, recordVersion, recordVersion, checksum(encoded), encoded})
	return append(data, '\n'), err
}

func decodeRecord[T any](format string, data []byte) (body T, err error) {
	var r record
	switch err := json.Unmarshal(data, &r); {
	case err != nil:
		return body, fmt.Errorf("it is damaged: %w", err)
	case r.Format != format:
		return body, fmt.Errorf("its format is %.80q, not %q", r.Format, format)
	case r.OldestReader > recordVersion:
		return body, fmt.Errorf("it needs a reader of version %d, and this build's is %d: upgrade Openwit", r.OldestReader, recordVersion)
	case r.Checksum != checksum(r.Body):
		return body, errors.New("it is damaged: its checksum does not match")
	}
	err = json.Unmarshal(r.Body, &body)
	return body, err
}

func putRecord[T any](ctx context.Context, b *Bucket, path, format string, body T) error {
	data, err := encodeRecord(format, body)
	if err != nil {
		return fmt.Errorf("encode %s: %w", path, err)
	}
	return b.PutBytes(ctx, path, data)
}

func getRecord[T any](ctx context.Context, b *Bucket, path, format string) (body T, err error) {
	data, err := b.objects.ReadAll(ctx, path)
	if err == nil {
		body, err = decodeRecord[T](format, data)
	}
	return body, b.describe("read", path, err)
}
