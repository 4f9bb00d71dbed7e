package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/openwit/openwit/internal/schema"
)

// ErrSuperseded marks a write by a WAL that has been registered again since, or that does not
// follow from the WAL's last commit.
var ErrSuperseded = errors.New("another process has taken over this write-ahead log")

// WALState says whether a WAL may hold rows that are in no file.
type WALState string

// The states.
const (
	// Active is a WAL that is running, or that stopped without flushing.
	Active WALState = "active"
	// Drained is a WAL that stopped with all its rows in files.
	Drained WALState = "drained"
	// Abandoned is a WAL that was active when a new one took its folder.
	Abandoned WALState = "abandoned"
)

// Positions holds, for each table, the sequence below which all of a WAL's rows are in files.
type Positions [len(schema.Tables)]uint64

// Min is the sequence below which the WAL is no longer needed.
func (p Positions) Min() uint64 { return slices.Min(p[:]) }

// Registration is what a WAL says of itself as it starts.
type Registration struct {
	// ID is made with the WAL's folder.
	ID              string
	Node, Directory string
	// FlightAddress is where its unflushed rows are served, or "" if only within its process.
	FlightAddress string
}

// WAL is one life of one WAL folder.
type WAL struct {
	Registration
	Stream schema.Stream
	State  WALState
	// Epoch rises with each registration; only the latest may write.
	Epoch int64
	// Commits is the number of its last commit.
	Commits   int64
	Positions Positions
}

// WAL finds a WAL by its id.
func (s *Snapshot) WAL(id string) (WAL, bool) {
	at := slices.IndexFunc(s.WALs, func(w WAL) bool { return w.ID == id })
	if at < 0 {
		return WAL{}, false
	}
	return s.WALs[at], true
}

// ActiveWALs yields the WALs that may hold rows that are in no file, by ascending stream.
func (s *Snapshot) ActiveWALs(yield func(WAL) bool) {
	for _, wal := range s.WALs {
		if wal.State == Active && !yield(wal) {
			return
		}
	}
}

// Register makes a WAL active in a new epoch, giving it a stream the first time. Any other active
// WAL of the same node and folder no longer exists: it is marked as abandoned, and returned.
func (c *Catalog) Register(ctx context.Context, r Registration) (wal WAL, abandoned []WAL, err error) {
	_, err = c.write(ctx, "register the write-ahead log", func(w *change) error {
		for other := range w.base.ActiveWALs {
			if other.ID != r.ID && other.Node == r.Node && other.Directory == r.Directory {
				other.State = Abandoned
				w.saveWAL(other)
				abandoned = append(abandoned, other)
			}
		}
		var known bool
		if wal, known = w.base.WAL(r.ID); !known {
			if len(w.base.WALs) > int(schema.MaxStream) {
				return fmt.Errorf("all %d stream numbers are used", len(w.base.WALs))
			}
			wal.Stream = schema.Stream(len(w.base.WALs))
		}
		wal.Registration, wal.State = r, Active
		wal.Epoch++
		w.saveWAL(wal)
		return nil
	})
	return wal, abandoned, err
}

// MarkDrained records that the WAL has stopped with every row in a file, so that queries need not
// reach it.
func (c *Catalog) MarkDrained(ctx context.Context, wal WAL) error {
	_, err := c.write(ctx, "mark the write-ahead log as drained", func(w *change) error {
		stored, err := w.expect(wal)
		if err != nil {
			return err
		}
		stored.State, stored.FlightAddress = Drained, ""
		w.saveWAL(stored)
		return nil
	})
	return err
}

// expect checks that the catalog holds the WAL as its owner believes, and returns the stored form.
func (w *change) expect(wal WAL) (WAL, error) {
	stored, _ := w.base.WAL(wal.ID)
	if stored.Epoch != wal.Epoch || stored.Commits != wal.Commits || stored.Positions != wal.Positions {
		return WAL{}, fmt.Errorf("%w: the catalog has it at epoch %d, commit %d and positions %v, not %d, %d and %v",
			ErrSuperseded, stored.Epoch, stored.Commits, stored.Positions, wal.Epoch, wal.Commits, wal.Positions)
	}
	return stored, nil
}

func (w *change) saveWAL(wal WAL) {
	w.exec(`INSERT INTO wals (stream, id, node, directory, flight_address, state, epoch, commits, version)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (stream) DO UPDATE SET node = excluded.node, directory = excluded.directory, flight_address = excluded.flight_address,
			state = excluded.state, epoch = excluded.epoch, commits = excluded.commits, version = excluded.version`,
		wal.Stream, wal.ID, wal.Node, wal.Directory, wal.FlightAddress, wal.State, wal.Epoch, wal.Commits, w.version)
	for table, position := range wal.Positions {
		w.exec(`INSERT INTO wal_positions (stream, table_id, next_sequence) VALUES ($1, $2, $3)
			ON CONFLICT (stream, table_id) DO UPDATE SET next_sequence = excluded.next_sequence`, wal.Stream, table, position)
	}
}

const changedWALs = `SELECT w.stream, w.id, w.node, w.directory, w.flight_address, w.state, w.epoch, w.commits, p.table_id, p.next_sequence
	FROM wals w JOIN wal_positions p ON p.stream = w.stream WHERE w.version > $1`

func (s *Snapshot) loadWALs(ctx context.Context, tx *sql.Tx, last *Snapshot) error {
	s.WALs = slices.Clone(s.WALs)
	var (
		w        WAL
		table    schema.Table
		position uint64
	)
	return eachRow(ctx, tx, changedWALs, last.Version,
		[]any{&w.Stream, &w.ID, &w.Node, &w.Directory, &w.FlightAddress, &w.State, &w.Epoch, &w.Commits, &table, &position},
		func() error {
			if err := checkTable(table); err != nil {
				return err
			}
			at, known := slices.BinarySearchFunc(s.WALs, w.Stream, func(w WAL, stream schema.Stream) int { return cmp.Compare(w.Stream, stream) })
			if !known {
				s.WALs = slices.Insert(s.WALs, at, WAL{})
			}
			w.Positions = s.WALs[at].Positions
			w.Positions[table] = position
			s.WALs[at] = w
			return nil
		})
}
