package engine

import (
	"slices"
	"time"

	"github.com/openwit/openwit/searchsvc/query"
)

// Stats is what a query's stages did.
type Stats struct {
	// ElapsedMs includes any wait in the queue, and PlanMs.
	ElapsedMs float64 `json:"elapsed_ms"`
	PlanMs    float64 `json:"plan_ms"`
	query.Stats
	RowsReturned int64 `json:"rows_returned"`
	// PushedDown lists what one scan or more took on: "filter", "aggregate" and "limit".
	PushedDown []string `json:"pushed_down"`
	// FinishedBy is "scan" if the rows needed nothing of DuckDB, and otherwise "duckdb".
	FinishedBy string `json:"finished_by"`
}

// Stats tells what the query has done so far: all of it, once the result has been read.
func (r *Result) Stats() Stats {
	x := r.execution
	stats := Stats{
		ElapsedMs: milliseconds(time.Since(x.began)), PlanMs: milliseconds(x.planning), Stats: x.snapshot.Stats(),
		RowsReturned: r.rows, PushedDown: []string{}, FinishedBy: "scan",
	}
	if r.usedDuckDB {
		stats.FinishedBy = "duckdb"
	}
	note := func(pushed bool, work string) {
		if pushed && !slices.Contains(stats.PushedDown, work) {
			stats.PushedDown = append(stats.PushedDown, work)
		}
	}
	for _, scan := range x.statement.Scans {
		note(scan.Request.Filter != nil, "filter")
		note(scan.Request.Grouped, "aggregate")
		note(scan.Request.Top != nil, "limit")
	}
	return stats
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
