package fileheader

import (
	"bytes"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

func current() Format { return Format{Magic: "OWTESTER", Version: 2, OldestReader: 1} }

func encode(t testing.TB, format Format, fields Fields) []byte {
	var header bytes.Buffer
	require.NoError(t, format.Write(&header, fields))
	return header.Bytes()
}

func TestChecksumIsCRC32C(t *testing.T) {
	require.Equal(t, uint32(0xe3069283), Checksum(Checksum(0, []byte("1234")), []byte("56789")))
}

func TestVersions(t *testing.T) {
	for _, c := range []struct {
		written Format
		want    error
	}{
		{current(), nil},
		{Format{"OWTESTER", 1, 1}, nil},
		{Format{"OWTESTER", 7, 2}, nil},
		{Format{"OWTESTER", 7, 3}, ErrNewer},
		{Format{"OWOTHERS", 2, 1}, ErrDamaged},
	} {
		sent := Fields{0: 1, 47: 2}
		fields, err := current().Read(bytes.NewReader(encode(t, c.written, sent)))
		require.ErrorIs(t, err, c.want, "%+v", c.written)
		require.Equal(t, c.want == nil, fields == sent)
	}
}

func TestAnyFlippedBitOrCutIsDamageAndNotANewerVersion(t *testing.T) {
	for bit := range 8 * Size {
		header := encode(t, current(), Fields{})
		_, err := current().Read(bytes.NewReader(header[:bit/8]))
		require.ErrorIs(t, err, ErrDamaged)
		header[bit/8] ^= 1 << (bit % 8)
		_, err = current().Read(bytes.NewReader(header))
		require.ErrorIs(t, err, ErrDamaged)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(encode(f, current(), Fields{1, 2, 3}))
	f.Add(encode(f, Format{"OWTESTER", 7, 3}, Fields{}))
	f.Fuzz(func(t *testing.T, file []byte) {
		fields, err := current().Read(bytes.NewReader(file))
		if err != nil {
			require.True(t, errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewer), err)
			return
		}
		require.Equal(t, file[fieldsOffset:sumOffset], fields[:])
	})
}
