// Package dedup tells a retry from new data. A processor attaches a Policy to a request's context,
// an exporter passes the request through Admit, and the WAL records the identities in a Set once
// their data is durable. Only deliveries are dropped, never lines that merely look alike: in doubt,
// both are kept.
package dedup

import (
	"cmp"
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// Key is a 128-bit hash of a request or a record.
type Key struct{ Hi, Lo uint64 }

func hash(content []byte) Key { return Key(xxh3.Hash128(content)) }

func (k Key) compare(other Key) int {
	if k.Hi != other.Hi {
		return cmp.Compare(k.Hi, other.Hi)
	}
	return cmp.Compare(k.Lo, other.Lo)
}

func (k Key) appendTo(dst []byte) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, k.Hi), k.Lo)
}

// Identity marks something as stored. Each has its own lifetime, so that pipelines with different
// windows can share a Set.
type Identity struct {
	Key Key
	// Expires is when the mark is forgotten, in nanoseconds since 1970.
	Expires int64
}

// IdentityBytes is the stored size of an Identity.
const IdentityBytes = 24

// AppendTo appends the stored form of the identity.
func (i Identity) AppendTo(dst []byte) []byte {
	return binary.LittleEndian.AppendUint64(i.Key.appendTo(dst), uint64(i.Expires))
}

// DecodeIdentity reads the first IdentityBytes of stored.
func DecodeIdentity(stored []byte) Identity {
	return Identity{
		Key:     Key{binary.LittleEndian.Uint64(stored), binary.LittleEndian.Uint64(stored[8:])},
		Expires: int64(binary.LittleEndian.Uint64(stored[16:])),
	}
}
