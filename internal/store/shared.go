package store

import "sync"

// Host is the extension that owns a write-ahead log, where the components of one collector find
// that log's store.
type Host interface{ Shared() *sync.Map }

type hostKey struct{}

// Of returns the store of the host's log, or nil while it has none.
func Of(host Host) *Store {
	value, _ := host.Shared().Load(hostKey{})
	s, _ := value.(*Store)
	return s
}

// Publish makes s what Of returns; nil withdraws it.
func Publish(host Host, s *Store) { host.Shared().Store(hostKey{}, s) }
