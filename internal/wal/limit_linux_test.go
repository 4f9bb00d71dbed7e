package wal

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// A file size limit is the one way to make a real kernel stop in the middle of a write, unprivileged.
func TestRealWriteCutShortThenAllowed(t *testing.T) {
	const allowed = 4<<20 + 1000
	options := Options{Dir: t.TempDir()}
	l := open(t, options)
	appendEach(t, l, 1)
	var original syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &original))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: allowed, Max: original.Max}))
	err := l.Append(&Frame{Parts: []Part{{Rows: 1, Payload: noise(1, allowed)}}}, nil)
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &original))
	require.ErrorIs(t, err, syscall.EFBIG)

	appendEach(t, l, 2)
	require.NoError(t, l.Close())
	require.Equal(t, []int64{1, 2}, requestsIn(t, open(t, options)))
}
