package cache

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type sized int

func (s sized) Size() int { return int(s) - entryOverhead }

func holds(c *Cache, name string) bool {
	_, found := Peek[sized](c, Key{Name: name})
	return found
}

func TestTheLeastRecentlyUsedGoesFirst(t *testing.T) {
	c := New(3000)
	for _, name := range []string{"a", "b", "c"} {
		c.Put(Key{Name: name}, sized(1000))
	}
	require.True(t, holds(c, "a"))
	c.Put(Key{Name: "d"}, sized(1000))
	c.Put(Key{Name: "too large"}, sized(3001))
	assert.Equal(t, []bool{true, false, true, true, false}, []bool{holds(c, "a"), holds(c, "b"), holds(c, "c"), holds(c, "d"), holds(c, "too large")})
	assert.EqualValues(t, 3000, c.Size())
}

func TestDropForgetsOneOwner(t *testing.T) {
	c := New(1 << 20)
	c.Put(Key{Owner: "x", Number: 1}, sized(1000))
	c.Put(Key{Owner: "x", Number: 2}, sized(1000))
	c.Put(Key{Name: "kept"}, sized(500))
	c.Drop("x")
	assert.EqualValues(t, 500, c.Size())
}

func TestCallersShareALoadButNotItsFailure(t *testing.T) {
	c := New(1 << 20)
	var loads, failures atomic.Int32
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			value, err := Load(t.Context(), c, Key{}, func() (sized, error) {
				if loads.Add(1) == 1 {
					return 0, errors.New("the first load fails")
				}
				return 1000, nil
			})
			if err != nil {
				failures.Add(1)
			} else {
				assert.Equal(t, sized(1000), value)
			}
		})
	}
	callers.Wait()
	assert.Equal(t, [2]int32{2, 1}, [2]int32{loads.Load(), failures.Load()})
}
