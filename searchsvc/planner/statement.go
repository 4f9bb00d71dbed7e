package planner

import (
	"context"
	"time"

	"github.com/openwit/openwit/searchsvc/query"
)

// Parser is what the planner needs of DuckDB.
type Parser interface {
	// Serialize gives the tree of an SQL text, as json_serialize_sql does.
	Serialize(ctx context.Context, sql string) ([]byte, error)
	// Constants gives the values of a SELECT of one row.
	Constants(ctx context.Context, selectSQL string) ([]query.Literal, error)
}

// Options adjusts planning. The zero value is usable.
type Options struct {
	// Now is the statement's now(). Zero means the clock's time.
	Now time.Time
	// NoPushdown leaves all the work to DuckDB, save for match('query'), which only the scan can do.
	NoPushdown bool
}

// Kind says what a statement asks for.
type Kind uint8

// The kinds. SHOW TABLES and DESCRIBE are queries.
const (
	Query Kind = iota
	Explain
	ExplainAnalyze
)

// Statement is a planned statement.
type Statement struct {
	Kind Kind
	// SQL is the SELECT that DuckDB runs. It has no parameters, and reads Scans[i] as openwit_scan(i).
	SQL   string
	Scans []Scan
	// Names is set with Direct, and names the result's columns as SQL does.
	Names []string
	// Direct is set when SQL does no more than Direct says, so that DuckDB can be left out.
	Direct *Direct
}

// Scan is one read of a table.
type Scan struct {
	Request *query.Request
	// Names and Types describe the request's outputs, as the SQL knows them.
	Names []string
	Types []query.Type
	// Rows is about how many rows the scan gives, or 0 if that is not known.
	Rows int
}

// NoLimit is the Limit of a result that has none.
const NoLimit = -1

// Direct is a result that is the rows of Scans[0], sorted and cut.
type Direct struct {
	// Columns are the result's columns, named by Statement.Names. An output may be there twice.
	Columns []DirectColumn
	// Order is empty when any order will do. It may use outputs that Columns does not.
	Order []query.Order
	// Offset rows are passed over, and then at most Limit are given.
	Offset, Limit int
}

// DirectColumn is one column of a Direct result.
type DirectColumn struct {
	// Output is an index into the scan's outputs.
	Output int
	// JSON says that the text is of type JSON. It may also be NaN, Infinity or -Infinity.
	JSON bool
}

// Error is a fault in the statement or its parameters. Its message is for whoever wrote them.
type Error struct{ Message string }

func (e *Error) Error() string { return e.Message }
