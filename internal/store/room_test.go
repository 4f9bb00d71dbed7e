package store

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type grant struct {
	room *reservation
	err  error
}

// ask reserves in the background, and returns once that has succeeded, failed or begun to wait.
func ask(t *testing.T, b *buffers, size int64) chan grant {
	outcome := make(chan grant, 1)
	go func() {
		room, err := b.reserve(t.Context(), size)
		outcome <- grant{room, err}
	}()
	synctest.Wait()
	return outcome
}

func TestRoomIsGivenInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBuffers(Limits{BufferBytes: 100, BufferWait: time.Second})
		first := <-ask(t, b, 90)
		large, small := ask(t, b, 20), ask(t, b, 5)
		assert.Empty(t, small, "it fits, but came later")
		require.ErrorIs(t, (<-ask(t, b, 1)).err, ErrBufferFull, "the line is full")

		first.room.free()
		require.NoError(t, (<-large).err)
		require.NoError(t, (<-small).err)
		assert.Zero(t, b.lineBytes)
	})
}

func TestWaitingEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBuffers(Limits{BufferBytes: 100, BufferWait: time.Second})
		require.NoError(t, (<-ask(t, b, 100)).err)
		require.ErrorContains(t, (<-ask(t, b, 1)).err, "faster than they are flushed")

		one, two := ask(t, b, 1), ask(t, b, 1)
		b.refuse(ErrClosed)
		require.ErrorIs(t, (<-one).err, ErrClosed)
		require.ErrorIs(t, (<-two).err, ErrClosed)
	})
}
