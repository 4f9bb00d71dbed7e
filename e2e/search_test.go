package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSearchBesideAnIngestOnlyCollector(t *testing.T) {
	t.Parallel()
	const bodies = `SELECT body FROM logs ORDER BY timestamp`
	ingest := newOpenwit(t)
	ingest.token = "shared secret"
	config := released(t, "config/ingest.yaml")
	search := ingest.beside().start("search")
	require.Equal(t, http.StatusOK, search.get("/ready").status)
	search.expect(t, bodies, `[]`)

	ingest.start("--config", config).send(logsExport(lines("one")))
	search.expect(t, bodies, `[["one"]]`)
	require.Zero(t, must(search.query(bodies)).Stats.FilesTotal, "the row was to be unflushed")

	search.flush()
	ingest.send(lineWithKey("two", "brand.new"))
	search.expect(t, bodies, `[["one"], ["two"]]`)
	search.expect(t, `SELECT body FROM logs WHERE "brand.new" = 'yes' AND match('two')`, `[["two"]]`)
	require.Equal(t, 1, must(search.query(bodies)).Stats.FilesTotal)

	// A dead collector's unflushed rows may be out of reach, but never silently.
	ingest.kill()
	if answer, err := search.query(bodies); err == nil {
		require.JSONEq(t, `[["one"], ["two"]]`, string(answer.Rows))
	}
	ingest.start("--config", config).send(logsExport(lines("three")))
	search.expect(t, bodies, `[["one"], ["two"], ["three"]]`)

	// The collector's own file serves the search service too.
	search.terminate()
	search.start("search", "--config", config).expect(t, bodies, `[["one"], ["two"], ["three"]]`)
	ingest.terminate()
	search.expect(t, bodies, `[["one"], ["two"], ["three"]]`)
}

func lineWithKey(body, key string) export {
	logs := lines(body)
	logs.ResourceLogs().At(0).Resource().Attributes().PutStr(key, "yes")
	return logsExport(logs)
}
