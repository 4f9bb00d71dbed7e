package unflushed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/schema"
)

// ErrUnreachable marks a call that did not reach the store that it was meant for.
var ErrUnreachable = errors.New("its collector cannot be reached")

// silenceLimit is how long a collector may take to accept a connection or to answer a ping.
const silenceLimit = 10 * time.Second

// Client reads from one run of one WAL's store. It keeps the batches that it has fetched, and asks
// only for later ones. It is safe for concurrent use.
type Client struct {
	wal    catalog.WAL
	token  string
	conn   *grpc.ClientConn
	flight flight.Client
	tables [len(schema.Tables)]fetched
}

type fetched struct {
	// turn is held during a fetch, and guards nextID.
	turn   chan struct{}
	nextID int64

	mu      sync.Mutex
	batches []*batch.Batch
}

// NewClient makes a client of the WAL as the catalog has it. It connects at the first call.
func NewClient(wal catalog.WAL, token string) (*Client, error) {
	if wal.FlightAddress == "" {
		return nil, fmt.Errorf("%w: it has stopped, is starting, or serves only its own search service "+
			"(flight::endpoint in its openwit exporter opens it to others)", ErrUnreachable)
	}
	retry := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: time.Second}
	conn, err := grpc.NewClient("passthrough:///"+wal.FlightAddress,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithNoProxy(),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: silenceLimit}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: silenceLimit, Timeout: silenceLimit}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes)),
	)
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, wal.FlightAddress, err)
	}
	c := &Client{wal: wal, token: token, conn: conn, flight: flight.NewClientFromConn(conn, nil)}
	for table := range c.tables {
		c.tables[table].turn = make(chan struct{}, 1)
		c.tables[table].nextID = wal.Stream.RowID(wal.Positions[table])
	}
	return c, nil
}

// Close ends the connection, and the calls under way.
func (c *Client) Close() error { return c.conn.Close() }

// Batches lists, by ascending id, every batch of the table that the store holds now, after any
// that it held at an earlier call and that were not forgotten. Callers must not change the slice.
func (c *Client) Batches(ctx context.Context, table schema.Table) ([]*batch.Batch, error) {
	t := &c.tables[table]
	select {
	case t.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { <-t.turn }()
	if err := c.fetch(ctx, table); err != nil {
		return nil, c.explain(err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clip(t.batches), nil
}

func (c *Client) fetch(ctx context.Context, table schema.Table) error {
	t := &c.tables[table]
	ctx, cancel := context.WithCancel(c.authorize(ctx))
	defer cancel()
	ticket, err := json.Marshal(request{protocolVersion, c.wal.ID, c.wal.Epoch, table.String(), t.nextID})
	if err != nil {
		return err
	}
	stream, err := c.flight.DoGet(ctx, &flight.Ticket{Ticket: ticket})
	if err != nil {
		return err
	}
	// The first message is the schema, which is fixed.
	if _, err := stream.Recv(); err != nil {
		return err
	}
	for {
		data, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		b, err := decodeBatch(data)
		if err != nil {
			return err
		}
		if b.Table != table || b.FirstID < t.nextID {
			return fmt.Errorf("it sent rows of %s from id %d, when asked for %s from %d", b.Table, b.FirstID, table, t.nextID)
		}
		t.nextID = b.FirstID + int64(b.Rows)
		t.mu.Lock()
		t.batches = append(t.batches, b)
		t.mu.Unlock()
	}
}

// Forget lets go of the batches below committed positions.
func (c *Client) Forget(positions catalog.Positions) {
	for table, position := range positions {
		t := &c.tables[table]
		t.mu.Lock()
		if kept := From(t.batches, c.wal.Stream.RowID(position)); len(kept) < len(t.batches) {
			t.batches = append([]*batch.Batch(nil), kept...)
		}
		t.mu.Unlock()
	}
}

// Flush has the store flush, and waits for the outcome.
func (c *Client) Flush(ctx context.Context) error {
	ctx, cancel := context.WithCancel(c.authorize(ctx))
	defer cancel()
	body, err := json.Marshal(request{Version: protocolVersion, WAL: c.wal.ID, Epoch: c.wal.Epoch})
	if err != nil {
		return err
	}
	stream, err := c.flight.DoAction(ctx, &flight.Action{Type: flushAction, Body: body})
	if err == nil {
		err = flight.ReadUntilEOF(stream)
	}
	if err != nil {
		return c.explain(err)
	}
	return nil
}

func (c *Client) authorize(ctx context.Context) context.Context {
	if c.token == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+strings.TrimSpace(c.token))
}

func (c *Client) explain(err error) error {
	switch s := status.Convert(err); s.Code() {
	case codes.Unavailable, codes.FailedPrecondition:
		return fmt.Errorf("%w at %s: %s", ErrUnreachable, c.wal.FlightAddress, s.Message())
	case codes.Unauthenticated:
		return fmt.Errorf("its collector at %s wants another token (%s): give both the same OPENWIT_TOKEN", c.wal.FlightAddress, s.Message())
	default:
		return fmt.Errorf("its collector at %s failed: %s", c.wal.FlightAddress, s.Message())
	}
}
