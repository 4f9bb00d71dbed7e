package dedup

import (
	"context"
	"errors"
	"io"
	"iter"
	"math/bits"
)

// Runs of like size are merged four at a time, so a lookup asks few filters and an identity is
// rewritten few times. Large runs are left alone: they expire sooner apart.
const (
	mergeWidth       = 4
	smallestTier     = 4 << 10
	largestMergeable = 4 << 20
)

// Tidy deletes the runs that have expired and merges small ones. It starts no merge that needs
// more bytes of disk than room returns. Call it every second or so.
func (s *Set) Tidy(ctx context.Context, room func() int64) error {
	s.tidying.Lock()
	defer s.tidying.Unlock()
	s.dropExpired()
	for inputs := s.mergeable(); inputs != nil; inputs = s.mergeable() {
		if merged, err := s.merge(ctx, inputs, room); !merged {
			return err
		}
	}
	return nil
}

func (s *Set) dropExpired() {
	var expired []*run
	now := s.now()
	s.runsMu.RLock()
	for _, r := range s.runs {
		if r.lastExpiry <= now {
			expired = append(expired, r)
		}
	}
	s.runsMu.RUnlock()
	if len(expired) > 0 {
		s.replaceRuns(expired, nil)
	}
}

func (s *Set) mergeable() []*run {
	s.runsMu.RLock()
	defer s.runsMu.RUnlock()
	tiers := map[int][]*run{}
	for _, r := range s.runs {
		if r.identities >= largestMergeable {
			continue
		}
		tier := (bits.Len64(uint64(r.identities/smallestTier)) + 1) / 2
		if tiers[tier] = append(tiers[tier], r); len(tiers[tier]) == mergeWidth {
			return tiers[tier]
		}
	}
	return nil
}

func (s *Set) merge(ctx context.Context, inputs []*run, room func() int64) (merged bool, err error) {
	var size int64
	var position uint64
	for _, r := range inputs {
		size += r.size
		position = max(position, r.position)
	}
	if room() < size {
		return false, nil
	}
	s.runBytes.Add(size)
	defer s.runBytes.Add(-size)
	output, err := s.writeRun(position, liveIdentities(ctx, inputs, s.now()))
	if err != nil {
		return false, err
	}
	s.replaceRuns(inputs, output)
	return true, nil
}

// cursor is a place in a run.
type cursor struct {
	pages pageReader
	rest  []byte
	head  Identity
	ended bool
}

func (c *cursor) advance(ctx context.Context) (err error) {
	for len(c.rest) == 0 {
		if c.rest, err = c.pages.next(); errors.Is(err, io.EOF) {
			c.ended = true
			return nil
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	c.head, c.rest = DecodeIdentity(c.rest), c.rest[IdentityBytes:]
	return nil
}

// liveIdentities yields, in order, each key of the runs that outlives now, with its last expiry.
func liveIdentities(ctx context.Context, runs []*run, now int64) iter.Seq2[Identity, error] {
	return func(yield func(Identity, error) bool) {
		cursors := make([]cursor, len(runs))
		var err error
		for i, r := range runs {
			cursors[i].pages = r.pages()
			err = errors.Join(err, cursors[i].advance(ctx))
		}
		var pending Identity
		for err == nil {
			var least *cursor
			for i := range cursors {
				if c := &cursors[i]; !c.ended && (least == nil || c.head.Key.compare(least.head.Key) < 0) {
					least = c
				}
			}
			if least != nil && least.head.Key == pending.Key {
				pending.Expires = max(pending.Expires, least.head.Expires)
			} else {
				if pending.Expires > now && !yield(pending, nil) || least == nil {
					return
				}
				pending = least.head
			}
			err = least.advance(ctx)
		}
		yield(Identity{}, err)
	}
}
