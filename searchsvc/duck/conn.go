package duck

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/openwit/openwit/searchsvc/query"
)

// Conn is one connection. It runs one statement at a time, for one goroutine.
type Conn struct {
	db      *DB
	conn    api.Connection
	id      uint64
	watcher watcher

	serialize, begin, rollback api.PreparedStatement

	// result is the query in progress.
	result *Result
	// broken keeps a connection whose transaction would not end out of the pool.
	broken bool
}

func connect(db *DB) (*Conn, error) {
	c := &Conn{db: db}
	if api.Connect(db.database, &c.conn) != api.StateSuccess {
		return nil, errors.New("the connection was refused")
	}
	c.watcher.conn = c.conn
	var client api.ClientContext
	api.ConnectionGetClientContext(c.conn, &client)
	c.id = uint64(api.ClientContextGetConnectionId(client))
	api.DestroyClientContext(&client)

	for statement, sql := range c.statements() {
		if api.Prepare(c.conn, sql, statement) != api.StateSuccess {
			err := newError(api.PrepareError(*statement))
			c.disconnect()
			return nil, err
		}
	}
	return c, nil
}

func (c *Conn) statements() map[*api.PreparedStatement]string {
	return map[*api.PreparedStatement]string{
		&c.serialize: "SELECT json_serialize_sql($1::VARCHAR, skip_null := true, skip_empty := true)",
		&c.begin:     "BEGIN TRANSACTION READ ONLY",
		&c.rollback:  "ROLLBACK",
	}
}

func (c *Conn) disconnect() {
	for statement := range c.statements() {
		api.DestroyPrepare(statement)
	}
	api.Disconnect(&c.conn)
}

// checkText refuses what DuckDB would cut short or choke on.
func checkText(sql string) error {
	if at := strings.IndexByte(sql, 0); at >= 0 {
		return &Error{Class: "Parser", Message: fmt.Sprintf("the SQL has a NUL character at byte %d; write it as chr(0)", at)}
	}
	if !utf8.ValidString(sql) {
		return &Error{Class: "Parser", Message: "the SQL is not valid UTF-8"}
	}
	return nil
}

// Serialize parses SQL and returns DuckDB's tree as JSON, without its null and empty members. A
// syntax error is reported in that JSON.
func (c *Conn) Serialize(ctx context.Context, sql string) ([]byte, error) {
	if err := c.ready(ctx, sql); err != nil {
		return nil, err
	}
	if api.BindVarcharLength(c.serialize, 1, sql, api.IdxT(len(sql))) != api.StateSuccess {
		return nil, newError(api.PrepareError(c.serialize))
	}
	defer api.ClearBindings(c.serialize)
	c.watcher.start(ctx)
	defer c.watcher.stop()

	var result api.Result
	defer api.DestroyResult(&result)
	if api.ExecutePrepared(c.serialize, &result) != api.StateSuccess {
		if reason := c.watcher.reason(); reason != nil {
			return nil, reason
		}
		return nil, newError(api.ResultError(&result))
	}
	chunk := api.FetchChunk(result)
	if chunk.Ptr == nil {
		return nil, &Error{Class: "INTERNAL", Message: "the parser gave no answer"}
	}
	defer api.DestroyDataChunk(&chunk)
	return bytes.Clone(stringAt(api.VectorGetData(api.DataChunkGetVector(chunk, 0)))), nil
}

func (c *Conn) ready(ctx context.Context, sql string) error {
	if c.result != nil {
		return errors.New("the connection's last result is still open")
	}
	if err := checkText(sql); err != nil {
		return err
	}
	return context.Cause(ctx)
}

func run(statement api.PreparedStatement) error {
	var result api.Result
	defer api.DestroyResult(&result)
	if api.ExecutePrepared(statement, &result) != api.StateSuccess {
		return newError(api.ResultError(&result))
	}
	return nil
}

// Constants runs a query of one row and returns its values. It fails if one is NULL, or is not text,
// an integer of up to 64 bits, a DOUBLE, a BOOLEAN or a TIMESTAMP_NS.
func (c *Conn) Constants(ctx context.Context, selectSQL string) ([]query.Literal, error) {
	result, err := c.Query(ctx, selectSQL, nil)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	batch, err := result.Next()
	if err != nil {
		return nil, err
	}
	if batch == nil || batch.Rows != 1 {
		return nil, errors.New("a constant must be one row")
	}
	literals := make([]query.Literal, len(batch.Vectors))
	for i := range batch.Vectors {
		if literals[i], err = batch.Vectors[i].literal(); err != nil {
			return nil, err
		}
	}
	return literals, nil
}

func (v *Vector) literal() (query.Literal, error) {
	if v.IsNull(0) {
		return query.Literal{}, errors.New("a constant is NULL")
	}
	switch v.typ.id {
	case api.TypeVarchar:
		return query.Literal{Type: query.Text, Text: string(stringAt(v.data))}, nil
	case api.TypeTinyInt, api.TypeSmallInt, api.TypeInteger, api.TypeBigInt:
		return query.Literal{Type: query.Int, Int: signedAt(v.data, v.typ.size)}, nil
	case api.TypeUTinyInt, api.TypeUSmallInt, api.TypeUInteger:
		return query.Literal{Type: query.Int, Int: int64(unsignedAt(v.data, v.typ.size))}, nil
	case api.TypeUBigInt:
		return query.Literal{Type: query.Uint, Int: *(*int64)(v.data)}, nil
	case api.TypeDouble:
		return query.Literal{Type: query.Float, Float: *(*float64)(v.data)}, nil
	case api.TypeBoolean:
		return query.Literal{Type: query.Bool, Int: int64(*(*uint8)(v.data))}, nil
	case api.TypeTimestampNS:
		return query.Literal{Type: query.Time, Int: *(*int64)(v.data)}, nil
	}
	return query.Literal{}, fmt.Errorf("a constant is of type %s", v.typ.name)
}

// Explain returns the lines of DuckDB's plan for a query. With analyze it runs the query, and the
// plan has row counts and times.
func (c *Conn) Explain(ctx context.Context, sql string, scans []Scan, analyze bool) ([]string, error) {
	prefix := "EXPLAIN "
	if analyze {
		prefix += "ANALYZE "
	}
	plans, err := c.lastColumn(ctx, prefix+sql, api.StatementTypeExplain, scans)
	if err != nil {
		return nil, err
	}
	return strings.Split(strings.Trim(strings.Join(plans, "\n"), "\n"), "\n"), nil
}

func (c *Conn) lastColumn(ctx context.Context, sql string, kind api.StatementType, scans []Scan) ([]string, error) {
	result, err := c.query(ctx, sql, kind, scans)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	var values []string
	for {
		batch, err := result.Next()
		if batch == nil {
			return values, err
		}
		for row := range batch.Rows {
			values = append(values, string(batch.Vectors[len(batch.Vectors)-1].AppendText(nil, row)))
		}
	}
}
