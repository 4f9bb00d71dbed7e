// Package planner turns a user's SQL into scan requests and the SQL with which DuckDB finishes them.
//
// DuckDB parses the text. The planner then binds the tree: it resolves every name, gives each
// attribute the type that its place in the statement calls for, and notes on each term what the
// scan could compute of it. Last it writes new SQL from the bound terms, handing the scan what it
// can. Nothing of the user's text reaches that SQL but through a term, so whatever the planner does
// not understand is refused, and that is what keeps queries read-only.
package planner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/planner/syntax"
	"github.com/openwit/openwit/searchsvc/query"
)

// MaxSQLBytes is the longest statement, and the most that its parameters may add up to.
const MaxSQLBytes = 256 << 10

const (
	// maxBrackets bounds the nesting that DuckDB's parser sees, and maxDepth that of its tree.
	maxBrackets = 64
	maxDepth    = 256
	// maxTerms bounds a statement with its aliases, stars and CTEs written out, which can double it
	// at every step.
	maxTerms = 500_000
	// maxColumns bounds the width of a query's result and of each subquery's.
	maxColumns = 2_000
	// maxScans bounds the scans of a statement, each of which has workers of its own.
	maxScans = 100
)

// planner holds what one statement's scopes share.
type planner struct {
	ctx      context.Context
	parser   Parser
	snapshot query.Snapshot
	text     string
	params   []query.Param
	now      time.Time
	pushdown bool

	keys  [len(schema.Tables)]query.Keys
	terms map[string]*term
	// folded holds the value of each constant that DuckDB has been asked for.
	folded     map[*term]*term
	links      []link
	narrowings []narrowing
	// identity is scratch space for the keys of terms.
	identity []byte

	lastID, aliases, depth, work int
}

// failure carries an error out of the planner's recursion, as a panic that Plan recovers.
type failure struct{ err error }

func fail(format string, args ...any) {
	panic(failure{&Error{Message: fmt.Sprintf(format, args...)}})
}

// Plan plans one statement against a snapshot, which it may read to narrow a join. A fault of the
// statement is an *Error.
func Plan(ctx context.Context, parser Parser, snapshot query.Snapshot, sql string, params []query.Param, options Options) (statement *Statement, err error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case failure:
			statement, err = nil, recovered.err
		default:
			panic(recovered)
		}
	}()
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	if len(sql) > MaxSQLBytes {
		fail("the SQL is %d bytes long, and the limit is %d", len(sql), MaxSQLBytes)
	}
	if syntax.Nesting(sql) > maxBrackets {
		failTooDeep(maxBrackets)
	}
	kind, sql := cutExplain(sql)
	p := &planner{
		ctx: ctx, parser: parser, snapshot: snapshot, text: sql, params: params,
		now: options.Now.UTC().Truncate(time.Microsecond), pushdown: !options.NoPushdown,
		terms: map[string]*term{}, folded: map[*term]*term{},
	}
	root := (&scope{planner: p}).query(p.parse())
	p.present(root)
	return p.write(root, kind), nil
}

// cutExplain blanks out a leading EXPLAIN, which DuckDB cannot serialise, and keeps every position.
func cutExplain(sql string) (Kind, string) {
	sql, explain := syntax.BlankKeyword(sql, "EXPLAIN")
	if !explain {
		return Query, sql
	}
	for _, spelling := range [...]string{"ANALYZE", "ANALYSE"} {
		if rest, analyze := syntax.BlankKeyword(sql, spelling); analyze {
			return ExplainAnalyze, rest
		}
	}
	return Explain, sql
}

func (p *planner) parse() *syntax.Node {
	tree, err := p.parser.Serialize(p.ctx, p.text)
	if err != nil {
		panic(failure{err})
	}
	script, err := syntax.Decode(tree)
	var refusal *syntax.ParseError
	switch {
	case errors.As(err, &refusal) && refusal.NotQuery:
		fail("%s", readOnly)
	case refusal != nil:
		fail("%s%s", refusal.Message, syntax.Where(p.text, refusal.Position))
	case errors.As(err, new(*json.SyntaxError)):
		// DuckDB writes valid JSON, so this is the decoder's bound on depth.
		failTooDeep(maxDepth)
	case err != nil:
		fail("the statement cannot be read: %v", err)
	case len(script.Statements) == 0:
		fail("there is no statement")
	case len(script.Statements) > 1:
		fail("there are %d statements; send one at a time", len(script.Statements))
	}
	p.checkParameters(script.Parameters)
	return script.Statements[0].Node
}

const readOnly = "the database is read-only: a statement is a query, EXPLAIN, DESCRIBE, SUMMARIZE or SHOW TABLES, " +
	"and a PIVOT lists its values with IN"

func (p *planner) checkParameters(names []string) {
	wanted, size := 0, 0
	for _, name := range names {
		number, err := strconv.Atoi(name)
		if err != nil || number < 1 {
			fail("the parameter $%s has no position; write ? or $1, $2 and so on", name)
		}
		wanted = max(wanted, number)
	}
	if wanted != len(p.params) {
		fail("the statement takes %d parameters, and %d were given", wanted, len(p.params))
	}
	for _, param := range p.params {
		size += len(param)
	}
	if size > MaxSQLBytes {
		fail("the parameters are %d bytes long, and the limit is %d", size, MaxSQLBytes)
	}
}

// descend counts one level of the tree, until its caller calls ascend.
func (p *planner) descend() {
	if p.depth++; p.depth > maxDepth {
		failTooDeep(maxDepth)
	}
	p.spend(1)
}

func (p *planner) ascend() { p.depth-- }

func (p *planner) spend(work int) {
	const betweenChecks = 1 << 10
	before := p.work
	if p.work += work; p.work > maxTerms {
		failTooLarge()
	}
	if before/betweenChecks != p.work/betweenChecks {
		p.checkContext()
	}
}

func checkWidth(columns int) {
	if columns > maxColumns {
		fail("a query has more than %d columns", maxColumns)
	}
}

func failTooDeep(limit int) { fail("the SQL nests more than %d levels deep", limit) }

func failTooLarge() {
	fail("the statement is too large once its aliases, stars and CTEs are written out")
}

func (p *planner) checkContext() {
	if p.ctx.Err() != nil {
		panic(failure{context.Cause(p.ctx)})
	}
}

// newAlias makes a name for the written SQL, which has none of the user's names for tables.
func (p *planner) newAlias(prefix string) string {
	p.aliases++
	return prefix + strconv.Itoa(p.aliases)
}

func (p *planner) keysOf(table schema.Table) query.Keys {
	if p.keys[table] == nil {
		keys, err := p.snapshot.Keys(p.ctx, table)
		if err != nil {
			panic(failure{fmt.Errorf("list the columns of %s: %w", table, err)})
		}
		p.keys[table] = keys
	}
	return p.keys[table]
}
