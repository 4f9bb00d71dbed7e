package catalog

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/schema"
)

func newLocation(t testing.TB) string { return filepath.Join(t.TempDir(), "catalog.db") }

func open(t testing.TB, location string) *Catalog {
	t.Helper()
	c, err := Open(t.Context(), location)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c
}

func refresh(t testing.TB, c *Catalog) *Snapshot {
	t.Helper()
	snapshot, err := c.Refresh(t.Context())
	require.NoError(t, err)
	return snapshot
}

func register(t testing.TB, c *Catalog, id string) WAL {
	t.Helper()
	wal, _, err := c.Register(t.Context(), Registration{ID: id, Node: "node", Directory: "/data/" + id})
	require.NoError(t, err)
	return wal
}

// nextCommit makes the commit that follows the WAL's last, with a file of ten rows for each given.
func nextCommit(c *Catalog, id string, files ...NewFile) *Commit {
	wal, _ := c.Latest().WAL(id)
	commit := &Commit{ID: fmt.Sprintf("%s-%d", id, wal.Commits), From: wal, To: wal.Positions, Table: schema.Logs, Files: files}
	for i := range files {
		files[i].Path = fmt.Sprintf("%s-%d.parquet", commit.ID, i)
		if files[i].Dataset == "" {
			files[i].File = File{Dataset: "default", Path: files[i].Path, Rows: 10, Services: []string{"cart"}, ServiceRows: []int{10}}
		}
		commit.To[schema.Logs] += 10
	}
	return commit
}

func commit(t testing.TB, c *Catalog, id string, files ...NewFile) []*File {
	t.Helper()
	listed, err := c.Commit(t.Context(), nextCommit(c, id, files...))
	require.NoError(t, err)
	return listed
}

func setSidecar(t testing.TB, c *Catalog, file *File, sidecar Sidecar) string {
	t.Helper()
	listed, err := c.SetSidecar(t.Context(), file, sidecar)
	require.NoError(t, err)
	return listed
}

func TestEverythingSurvivesReopening(t *testing.T) {
	location := filepath.Join(t.TempDir(), "odd ?#% name", "catalog.db")
	c := open(t, location)
	register(t, c, "a")
	columns := []ColumnStats{
		{ID: 1, Values: 3, Bytes: 40, Min: []byte{0, 1}, Max: []byte{0xff}},
		{ID: 1000, Values: 2, NaNs: 1, Min: []byte{}, Max: nil},
	}
	next := nextCommit(c, "a", NewFile{Columns: columns, File: File{
		Dataset: "prod", Size: 99, Rows: 3, MinTime: 5, MaxTime: math.MaxInt64, MinID: 7, MaxID: 9,
		Services: []string{"", "a\x00'b"}, ServiceRows: []int{1, 2},
	}})
	next.WALBytes = 1234
	files, err := c.Commit(t.Context(), next)
	require.NoError(t, err)
	indexes := []Index{{1, "zones"}, {1000, "bloom"}}
	setSidecar(t, c, files[0], Sidecar{Path: "x.index", Size: 11, Indexes: indexes})

	again := open(t, "sqlite://"+location)
	assert.FileExists(t, location)
	assert.Equal(t, c.StoreID(), again.StoreID())
	want := next.Files[0].File
	want.ID, want.IndexPath, want.IndexSize = 1, "x.index", 11
	assert.Equal(t, []*File{&want}, again.Latest().Files(schema.Logs))
	assert.Equal(t, c.Latest().WALs, again.Latest().WALs)
	assert.True(t, again.Latest().HasCommits())
	gotColumns, err := again.Columns(t.Context(), 1)
	require.NoError(t, err)
	assert.Equal(t, columns, gotColumns)
	gotIndexes, err := again.Indexes(t.Context(), 1)
	require.NoError(t, err)
	assert.Equal(t, indexes, gotIndexes)

	var node string
	var first, last, size, minTime int64
	require.NoError(t, again.db.QueryRow(`SELECT node, first_row_id, last_row_id, size, min_time FROM wal_batches`).Scan(&node, &first, &last, &size, &minTime))
	assert.Equal(t, "node", node)
	assert.Equal(t, []int64{7, 9, 1234, 5}, []int64{first, last, size, minTime})
}

func TestCommitsAreDurable(t *testing.T) {
	c := open(t, newLocation(t))
	var mode string
	var synchronous int
	require.NoError(t, c.db.QueryRow(`SELECT * FROM pragma_journal_mode, pragma_synchronous`).Scan(&mode, &synchronous))
	assert.Equal(t, "wal", mode)
	assert.Equal(t, 2, synchronous, "FULL")
}

func TestRefreshSharesWhatDidNotChange(t *testing.T) {
	location := newLocation(t)
	writer, reader := open(t, location), open(t, location)
	register(t, writer, "a")
	files := commit(t, writer, "a", NewFile{}, NewFile{})
	before := refresh(t, reader)
	assert.Same(t, before, refresh(t, reader))

	setSidecar(t, writer, files[1], Sidecar{Path: "first", Size: 1})
	commit(t, writer, "a", NewFile{})
	after := refresh(t, reader)

	require.Len(t, before.Files(schema.Logs), 2)
	require.Len(t, after.Files(schema.Logs), 3)
	assert.Same(t, before.Files(schema.Logs)[0], after.Files(schema.Logs)[0])
	assert.Same(t, before.Keys(schema.Logs), after.Keys(schema.Logs))
	assert.Empty(t, before.Files(schema.Logs)[1].IndexPath)
	assert.Equal(t, "first", after.Files(schema.Logs)[1].IndexPath)
	assert.Equal(t, Positions{20}, before.WALs[0].Positions)
	assert.Equal(t, Positions{30}, after.WALs[0].Positions)
}

func TestASidecarReplacesOnlyTheOneThatItsBuilderSaw(t *testing.T) {
	c := open(t, newLocation(t))
	register(t, c, "a")
	bare := commit(t, c, "a", NewFile{})[0]
	first := Sidecar{Path: "first", Indexes: []Index{{1, "zones"}, {2, "bloom"}}}
	assert.Equal(t, "first", setSidecar(t, c, bare, first))
	assert.Equal(t, "first", setSidecar(t, c, bare, first))
	assert.Equal(t, "first", setSidecar(t, c, bare, Sidecar{Path: "rival"}))

	second := Sidecar{Path: "second", Indexes: []Index{{1, "zones"}}}
	assert.Equal(t, "second", setSidecar(t, c, c.Latest().Files(schema.Logs)[0], second))
	indexes, err := c.Indexes(t.Context(), bare.ID)
	require.NoError(t, err)
	assert.Equal(t, second.Indexes, indexes)

	_, err = c.SetSidecar(t.Context(), &File{ID: 99}, second)
	require.ErrorContains(t, err, "not listed")
}

func TestCommitCanBeRepeated(t *testing.T) {
	c := open(t, newLocation(t))
	register(t, c, "a")
	register(t, c, "b")
	first := nextCommit(c, "a", NewFile{}, NewFile{})
	files, err := c.Commit(t.Context(), first)
	require.NoError(t, err)
	commit(t, c, "b", NewFile{})

	again, err := c.Commit(t.Context(), first)
	require.NoError(t, err)
	assert.Equal(t, files, again)
	assert.Len(t, c.Latest().Files(schema.Logs), 3)
}

func TestCommitIsGuarded(t *testing.T) {
	c := open(t, newLocation(t))
	register(t, c, "a")
	rival := nextCommit(c, "a", NewFile{})
	rival.ID, rival.Files[0].Path = "rival", "rival.parquet"
	commit(t, c, "a", NewFile{})
	_, err := c.Commit(t.Context(), rival)
	require.ErrorIs(t, err, ErrSuperseded)

	backwards := nextCommit(c, "a", NewFile{})
	backwards.To[schema.Logs] = 3
	_, err = c.Commit(t.Context(), backwards)
	require.ErrorContains(t, err, "may not go back")

	halfway := nextCommit(c, "a", NewFile{}, NewFile{})
	halfway.Files[1].Path = halfway.Files[0].Path
	_, err = c.Commit(t.Context(), halfway)
	require.Error(t, err)

	late := nextCommit(c, "a", NewFile{})
	register(t, c, "a")
	_, err = c.Commit(t.Context(), late)
	require.ErrorIs(t, err, ErrSuperseded)
	require.ErrorIs(t, c.MarkDrained(t.Context(), late.From), ErrSuperseded)

	assert.Len(t, refresh(t, c).Files(schema.Logs), 1)
	assert.Equal(t, Positions{10}, c.Latest().WALs[0].Positions)
}

func TestWALLives(t *testing.T) {
	c := open(t, newLocation(t))
	start := func(id, node string) (WAL, []WAL) {
		wal, abandoned, err := c.Register(t.Context(), Registration{ID: id, Node: node, Directory: "/wal", FlightAddress: "127.0.0.1:1"})
		require.NoError(t, err)
		return wal, abandoned
	}
	first, _ := start("first", "n1")
	elsewhere, abandoned := start("elsewhere", "n2")
	assert.Empty(t, abandoned)
	assert.NotEqual(t, first.Stream, elsewhere.Stream)

	second, abandoned := start("second", "n1")
	require.Len(t, abandoned, 1)
	assert.Equal(t, "first", abandoned[0].ID)
	require.NoError(t, c.MarkDrained(t.Context(), second))

	back, abandoned := start("first", "n1")
	assert.Empty(t, abandoned, "a drained WAL has nothing to lose")
	assert.Equal(t, first.Stream, back.Stream)
	assert.Equal(t, first.Epoch+1, back.Epoch)
	var active []string
	for wal := range c.Latest().ActiveWALs {
		active = append(active, wal.ID)
	}
	assert.Equal(t, []string{"first", "elsewhere"}, active)
}

func TestSeveralHandlesCreateAndWriteAtOnce(t *testing.T) {
	location := newLocation(t)
	var writers sync.WaitGroup
	for i := range 3 {
		writers.Go(func() {
			c, id := open(t, location), fmt.Sprint("wal", i)
			register(t, c, id)
			for n := range 5 {
				_, err := c.AssignFields(t.Context(), schema.Logs, append(uses(id, "shared", 5, 1), uses(id, fmt.Sprint(id, n), 1, 1)...))
				assert.NoError(t, err)
				commit(t, c, id, NewFile{})
			}
		})
	}
	writers.Wait()
	snapshot := open(t, location).Latest()
	assert.Len(t, snapshot.Files(schema.Logs), 15)
	assert.Len(t, snapshot.WALs, 3)
	assert.Len(t, snapshot.tables[schema.Logs].fields.ids, 20)
}

func TestUnusableCatalogsAreRefused(t *testing.T) {
	newer := newLocation(t)
	_, err := open(t, newer).db.Exec(`INSERT INTO openwit_migrations VALUES (99)`)
	require.NoError(t, err)
	garbage := newLocation(t)
	require.NoError(t, os.WriteFile(garbage, []byte("this file is a shopping list, and long enough for a header"), 0o600))

	for location, want := range map[string]string{
		newer:                             "schema is version 99",
		garbage:                           "not a database",
		"postgres://me:secret@db/openwit": "no PostgreSQL catalog",
		"mysql://me:secret@db/openwit":    "mysql:// is not a kind of catalog",
		"":                                "empty",
	} {
		_, err := Open(t.Context(), location)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestRefreshReadsOnlyWhatChanged(t *testing.T) {
	c := open(t, newLocation(t))
	for _, query := range []string{changedFiles, changedServices, changedKeys, changedFields} {
		var id, parent, unused int
		var step string
		require.NoError(t, eachRow(t.Context(), c.db, "EXPLAIN QUERY PLAN "+query, 1, []any{&id, &parent, &unused, &step}, func() error {
			assert.NotContains(t, step, "SCAN", query)
			return nil
		}))
		assert.NotEmpty(t, step)
	}
}

func BenchmarkCatalog(b *testing.B) {
	for _, files := range []int{1, 100_000} {
		c := open(b, newLocation(b))
		register(b, c, "a")
		commit(b, c, "a", make([]NewFile, files)...)
		b.Run(fmt.Sprint("commit/", files), func(b *testing.B) {
			for b.Loop() {
				commit(b, c, "a", NewFile{})
			}
		})
		b.Run(fmt.Sprint("commit and index/", files), func(b *testing.B) {
			for b.Loop() {
				setSidecar(b, c, commit(b, c, "a", NewFile{})[0], Sidecar{Path: "x"})
			}
		})
		b.Run(fmt.Sprint("refresh/", files), func(b *testing.B) {
			for b.Loop() {
				refresh(b, c)
			}
		})
	}
}
