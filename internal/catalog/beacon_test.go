package catalog

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/schema"
)

func TestRefreshRunsNoQueryUntilAWrite(t *testing.T) {
	location := newLocation(t)
	writer, reader := open(t, location), open(t, location)
	register(t, writer, "a")
	current := refresh(t, reader)
	require.NoError(t, reader.db.Close())
	assert.Same(t, current, refresh(t, reader))

	commit(t, writer, "a", NewFile{})
	_, err := reader.Refresh(t.Context())
	require.ErrorContains(t, err, "closed")
}

func TestWritesAreSeenThroughALink(t *testing.T) {
	location, link := newLocation(t), filepath.Join(t.TempDir(), "link.db")
	writer := open(t, location)
	require.NoError(t, os.Symlink(location, link))
	reader := open(t, link)
	register(t, reader, "a")
	refresh(t, writer)
	commit(t, writer, "a", NewFile{})
	assert.Len(t, refresh(t, reader).Files(schema.Logs), 1)
}

func TestAWriteThatNeverFinishedHidesNoLaterOne(t *testing.T) {
	location := newLocation(t)
	writer, reader := open(t, location), open(t, location)
	register(t, writer, "a")
	before := refresh(t, reader)
	require.NoError(t, writer.beacon.announce(before.Version+1))
	assert.Same(t, before, refresh(t, reader))
	commit(t, writer, "a", NewFile{})
	assert.Len(t, refresh(t, reader).Files(schema.Logs), 1)
}

func TestADamagedBeaconProvesNothing(t *testing.T) {
	location := newLocation(t)
	writer := open(t, location)
	register(t, writer, "a")
	torn := append([]byte{1}, make([]byte, beaconBytes-1)...)
	for i, content := range [][]byte{nil, {1}, make([]byte, beaconBytes), torn} {
		reader := open(t, location)
		commit(t, writer, "a", NewFile{})
		require.NoError(t, os.WriteFile(location+beaconSuffix, content, 0o600))
		assert.Len(t, refresh(t, reader).Files(schema.Logs), i+1)
	}
}
