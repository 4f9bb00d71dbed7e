package dedup

import (
	"slices"

	"go.uber.org/zap"
)

// Save makes every identity recorded so far durable, so that their WAL frames can be deleted.
func (s *Set) Save() error { return s.saveAtLeast(1) }

// Spill saves the table if it has outgrown its share of the memory budget.
func (s *Set) Spill() error {
	limit := int(max(s.options.MemoryBytes/8/tableEntryBytes, 1))
	s.mu.Lock()
	full := len(s.recent.expires) >= limit
	s.mu.Unlock()
	if !full {
		return nil
	}
	return s.saveAtLeast(limit)
}

// saveAtLeast saves the recent table if it holds that many identities. Lookups and new records go
// on meanwhile.
func (s *Set) saveAtLeast(identities int) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	if s.closed {
		return ErrClosed
	}
	// A save that failed has left its table behind.
	if err := s.saveFrozen(); err != nil {
		return err
	}
	s.mu.Lock()
	if len(s.recent.expires) >= identities {
		s.frozen = s.recent
		s.recent.expires = map[Key]int64{}
	}
	s.mu.Unlock()
	return s.saveFrozen()
}

func (s *Set) saveFrozen() error {
	if len(s.frozen.expires) == 0 {
		return nil
	}
	now := s.now()
	live := make([]Identity, 0, len(s.frozen.expires))
	for key, expires := range s.frozen.expires {
		if expires > now {
			live = append(live, Identity{key, expires})
		}
	}
	if len(live) > 0 {
		slices.SortFunc(live, func(a, b Identity) int { return a.Key.compare(b.Key) })
		saved, err := s.writeRun(s.frozen.position, func(yield func(Identity, error) bool) {
			for _, identity := range live {
				if !yield(identity, nil) {
					return
				}
			}
		})
		if err != nil {
			return err
		}
		s.replaceRuns(nil, saved)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frozen = table{}
	return nil
}

// replaceRuns adds a run, unless it is nil, and deletes the old ones.
func (s *Set) replaceRuns(old []*run, added *run) {
	s.runsMu.Lock()
	s.runs = slices.DeleteFunc(s.runs, func(r *run) bool { return slices.Contains(old, r) })
	if added != nil {
		s.runs = append(s.runs, added)
		s.runBytes.Add(added.size)
		s.runIdentities.Add(added.identities)
		s.fitFiltersLocked()
	}
	s.runsMu.Unlock()
	for _, r := range old {
		_ = r.file.Close()
		// A run that stays, or comes back after a crash, only repeats what is known or expired.
		if err := s.options.FS.Remove(r.path); err != nil {
			s.options.Logger.Warn("Could not delete a file of identities that is no longer needed", zap.Error(err))
		}
		s.runBytes.Add(-r.size)
		s.runIdentities.Add(-r.identities)
	}
}

// fitFiltersLocked halves filters until the indexes fit their budget, each time the one with the
// most bits for a key. A smaller filter costs more reads and changes no answer.
func (s *Set) fitFiltersLocked() {
	for {
		var bytes int64
		var richest *run
		for _, r := range s.runs {
			bytes += int64(len(r.filter)*8 + len(r.firstKeys)*keyBytes)
			if len(r.filter) > 1 && (richest == nil || int64(len(r.filter))*richest.size > int64(len(richest.filter))*r.size) {
				richest = r
			}
		}
		if richest == nil || bytes <= s.options.MemoryBytes/2 {
			return
		}
		richest.filter = richest.filter.folded()
	}
}
