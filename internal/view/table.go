// Package view shows each table at one consistent point: its files, and the batches that
// write-ahead logs in this process or others have acknowledged but not flushed.
package view

import (
	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/catalog"
)

// Table is a table at one point: every acknowledged row is in exactly one file or batch. Nothing
// in it may be changed. A file or batch that stays the same keeps its pointer from one Table to
// the next.
type Table struct {
	// Files is in the order of their ids.
	Files []*catalog.File
	// Batches is in the order of their row ids.
	Batches []*batch.Batch
	// Keys covers Files; each batch lists its own.
	Keys *catalog.Keys
}
