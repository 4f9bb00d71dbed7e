package supervise

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPanicBecomesAnErrorAndIsCounted(t *testing.T) {
	var counted []string
	s := Supervisor{OnPanic: func(task string) { counted = append(counted, task) }}
	err := s.Do("flush", func() error { panic("broken") })
	require.ErrorIs(t, err, ErrPanic)
	assert.EqualError(t, err, "internal error in flush: broken")
	assert.Equal(t, []string{"flush"}, counted)
}

func TestATaskIsRestartedUntilItSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attempts := 0
		Supervisor{}.Run(t.Context(), "index", func(context.Context) error {
			switch attempts++; attempts {
			case 1:
				panic("broken")
			case 2:
				return errors.New("failed")
			}
			return nil
		})
		assert.Equal(t, 3, attempts)
	})
}
