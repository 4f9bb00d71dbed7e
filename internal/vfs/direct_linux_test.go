package vfs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A misaligned buffer would still store the right bytes, by the slower way.
func TestAppenderKeepsToDirectWritesAtEverySize(t *testing.T) {
	file, err := OS{}.Create(filepath.Join(t.TempDir(), "f"))
	require.NoError(t, err)
	defer file.Close()
	var appender Appender
	appender.Reset(file, nil)
	if appender.blockBytes == 1 || os.Getpagesize() > MaxBlockBytes {
		t.Skip("this system has no direct writes of our size")
	}
	for size := 3; size < 2*largestBufferBytes; size *= 2 {
		_, _ = appender.Write(make([]byte, size))
		require.NoError(t, appender.Flush())
	}
	flags, err := unix.FcntlInt(file.(osFile).Fd(), unix.F_GETFL, 0)
	require.NoError(t, err)
	require.NotZero(t, flags&unix.O_DIRECT)
}
