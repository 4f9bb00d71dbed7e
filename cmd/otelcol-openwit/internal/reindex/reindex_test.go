package reindex

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/exit"
	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/bucket"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/env"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/store/storetest"
	"github.com/openwit/openwit/internal/wal"
)

func useDataFolder(t *testing.T) {
	t.Setenv("OPENWIT_DATA", t.TempDir())
	t.Setenv("OPENWIT_BUCKET", "")
	t.Setenv("OPENWIT_CATALOG", "")
}

// running is a store in the default places.
type running struct {
	*store.Store
	t       *testing.T
	catalog *catalog.Catalog
	bucket  *bucket.Bucket
}

func startStore(t *testing.T, logFiles int) *running {
	useDataFolder(t)
	r := &running{t: t, catalog: storetest.OpenCatalog(t, env.Catalog())}
	log, err := wal.Open(wal.Options{Dir: env.WALDir()})
	require.NoError(t, err)
	r.bucket, err = bucket.Open(t.Context(), env.Bucket())
	require.NoError(t, err)
	require.NoError(t, r.bucket.Pair(t.Context(), r.catalog.StoreID(), false))
	r.Store, err = store.Open(t.Context(), store.Options{Log: log, Catalog: r.catalog, Bucket: r.bucket, Limits: store.DefaultLimits()})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, r.Close(context.Background()))
		assert.NoError(t, log.Close())
		assert.NoError(t, r.bucket.Close())
	})
	for range logFiles {
		r.addFile()
	}
	return r
}

func (r *running) addFile() {
	encoded, err := batch.EncodeLogs(storetest.Logs(0, 100))
	require.NoError(r.t, err)
	require.NoError(r.t, r.Append(r.t.Context(), schema.DefaultDataset, encoded, nil))
	require.NoError(r.t, r.Flush(r.t.Context()))
}

func (r *running) files() []*catalog.File {
	snapshot, err := r.catalog.Refresh(r.t.Context())
	require.NoError(r.t, err)
	return snapshot.Files(schema.Logs)
}

func inBucket(path string) string { return filepath.Join(env.Bucket(), path) }

func content(t *testing.T, path string) []byte {
	data, err := os.ReadFile(inBucket(path))
	require.NoError(t, err)
	return data
}

func run(t *testing.T, args ...string) (string, error) {
	var out strings.Builder
	command := Command()
	command.SilenceErrors, command.SilenceUsage = true, true
	command.SetOut(&out)
	command.SetArgs(append([]string{}, args...))
	err := command.ExecuteContext(t.Context())
	return out.String(), err
}

func mustRebuild(t *testing.T, rebuilt, of int, args ...string) {
	t.Helper()
	out, err := run(t, args...)
	require.NoError(t, err)
	require.Contains(t, out, fmt.Sprintf("Rebuilt the indexes of %d of %d files.", rebuilt, of))
}

func TestEverySidecarOfARunningStoreIsReplaced(t *testing.T) {
	r := startStore(t, 2)
	before := r.files()
	mustRebuild(t, 0, 0, "--table", "traces")
	mustRebuild(t, 2, 2)
	for i, file := range r.files() {
		assert.NoFileExists(t, inBucket(before[i].IndexPath))
		assert.Len(t, content(t, file.IndexPath), int(file.IndexSize))
	}
	r.addFile()
	mustRebuild(t, 0, 3, "--damaged")
}

func TestOnlyDamagedSidecarsOfAStoppedStoreAreReplaced(t *testing.T) {
	r := startStore(t, 4)
	require.NoError(t, r.Close(t.Context()))
	before := r.files()
	require.NoError(t, os.Remove(inBucket(before[1].IndexPath)))
	require.NoError(t, os.Truncate(inBucket(before[2].IndexPath), before[2].IndexSize/2))
	flipped := content(t, before[3].IndexPath)
	flipped[len(flipped)/2] ^= 1
	require.NoError(t, os.WriteFile(inBucket(before[3].IndexPath), flipped, 0o600))

	mustRebuild(t, 3, 4, "--damaged")
	assert.Same(t, before[0], r.files()[0])
	mustRebuild(t, 0, 4, "--damaged")
}

func TestADamagedFileKeepsItsSidecarAndStopsNoOther(t *testing.T) {
	r := startStore(t, 2)
	damaged := r.files()[0]
	require.NoError(t, os.Truncate(inBucket(damaged.Path), 10))
	out, err := run(t)
	require.ErrorContains(t, err, "1 of the files could not be indexed")
	assert.Contains(t, out, "failed  "+damaged.Path)
	assert.Contains(t, out, "1 of 2 files")
	assert.FileExists(t, inBucket(damaged.IndexPath))
}

func TestTheConfigurationNamesTheStoreAndItsIndexes(t *testing.T) {
	r := startStore(t, 1)
	config := filepath.Join(t.TempDir(), "openwit.yaml")
	require.NoError(t, os.WriteFile(config, []byte(`
extensions:
  openwit_catalog: {url: "${STORE}/catalog.db", bucket: "${env:STORE}/bucket"}
exporters:
  debug:
  openwit/main:
    indexes: {fields: [{name: "*", remove: [zone_map, bitmap, bloom, full_text, json_objects]}, {name: service, add: [bloom]}]}
`), 0o600))
	t.Setenv("STORE", env.DataDir())
	useDataFolder(t)
	mustRebuild(t, 1, 1, "--config", config)
	indexes, err := r.catalog.Indexes(t.Context(), r.files()[0].ID)
	require.NoError(t, err)
	assert.Equal(t, []catalog.Index{{Field: schema.Service.ID, Kind: "bloom"}}, indexes)
}

func TestNoStoreIsCreated(t *testing.T) {
	useDataFolder(t)
	_, err := run(t)
	require.ErrorContains(t, err, "no store was found")
	entries, err := os.ReadDir(env.DataDir())
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestBadCommandLines(t *testing.T) {
	useDataFolder(t)
	const two = "yaml:{extensions: {openwit_catalog/a: {url: a.db}, openwit_catalog/b: {url: b.db}}, " +
		"exporters: {openwit/a: {catalog: openwit_catalog/a}, openwit/b: {catalog: openwit_catalog/b}}}"
	for want, args := range map[string][]string{
		"takes no arguments":       {"logs"},
		"--table is one of":        {"--table", "users"},
		"--exporter is one of":     {"--config", two, "--exporter", "openwit"},
		"name one with --exporter": {"--config", two},
	} {
		_, err := run(t, args...)
		require.ErrorContains(t, err, want)
		require.ErrorIs(t, err, exit.ErrUsage)
	}
	for want, args := range map[string][]string{
		"b.db":                      {"--config", two, "--exporter", "openwit/b"},
		"read the configuration":    {"--config", "missing.yaml"},
		"exporters::openwit: ":      {"--config", "yaml:exporters::openwit::typo: 1"},
		"catalog setting must name": {"--config", "yaml:exporters::openwit::catalog: openwit_catalog/x"},
	} {
		_, err := run(t, args...)
		require.ErrorContains(t, err, want)
	}
}
