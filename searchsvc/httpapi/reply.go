package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/openwit/openwit/searchsvc/engine"
)

const (
	// blockBytes is the size at which a block is full. Its capacity leaves room for the row that fills it.
	blockBytes    = 224 << 10
	blockCapacity = 256 << 10
	// smallBytes is how much of any reply is held back, so that most failures still get their status.
	smallBytes = 4 << 20
	// maxReusedBlocks keeps the memory of one large reply from lingering in the pool.
	maxReusedBlocks = 32
	// lastWriteTimeout bounds the sending of what is left once the query has ended.
	lastWriteTimeout = time.Minute
)

type blockPool struct{ pool sync.Pool }

func (p *blockPool) get() []byte {
	if block, ok := p.pool.Get().(*[blockCapacity]byte); ok {
		return block[:0]
	}
	return make([]byte, 0, blockCapacity)
}

func (p *blockPool) put(block []byte) {
	if cap(block) == blockCapacity {
		p.pool.Put((*[blockCapacity]byte)(block[:blockCapacity]))
	}
}

// reply is the body of a successful answer on its way out. A small one is sent after its query has
// ended. A large one is sent while the query keeps its place, which bounds how many are in memory.
type reply struct {
	w           http.ResponseWriter
	pool        *blockPool
	contentType string
	// streams says that a large reply may begin before its last row is known. Otherwise it is held,
	// up to maxHeld.
	streams bool
	maxHeld int64

	// text is the block being filled. Formats append to it, and call check after each row.
	text []byte
	// held is the blocks that wait to be sent, and size counts those sent as well.
	held [][]byte
	size int64

	ctx    context.Context
	result *engine.Result
	// started says that the status has been given.
	started bool
	// unwatch, if set, stops the end of ctx from failing writes.
	unwatch func()
}

// fill encodes a result while its query runs.
func (r *reply) fill(ctx context.Context, result *engine.Result, form format) error {
	r.ctx, r.result, r.text = ctx, result, r.pool.get()
	defer func() {
		if r.unwatch != nil {
			r.unwatch()
		}
	}()
	if err := form.encode(result); err != nil {
		return err
	}
	if err := r.holdText(); err != nil || r.size <= smallBytes {
		return err
	}
	return r.sendLarge(true)
}

// Write implements io.Writer.
func (r *reply) Write(p []byte) (int, error) {
	r.text = append(r.text, p...)
	return len(p), r.check()
}

// check moves a full block along, or fails if the reply has grown too large.
func (r *reply) check() error {
	if len(r.text) < blockBytes {
		return nil
	}
	if err := r.holdText(); err != nil {
		return err
	}
	r.text = r.pool.get()
	if r.streams && r.size > smallBytes {
		return r.sendLarge(false)
	}
	return nil
}

func (r *reply) holdText() error {
	added := len(r.text)
	r.held, r.text, r.size = append(r.held, r.text), nil, r.size+int64(added)
	if err := r.result.Spend(added); err != nil || r.streams || r.size <= r.maxHeld {
		return err
	}
	return &engine.Error{Code: engine.ResultLimit, Message: fmt.Sprintf("the result is larger than the %d MiB that one JSON or HTTP/1.0 reply may be: "+
		"add a LIMIT, stream it with ?format=ndjson, csv or arrow, or raise limits::json_result_mib", r.maxHeld>>20)}
}

// sendLarge sends the held blocks while the query runs. With whole, no more will follow.
func (r *reply) sendLarge(whole bool) error {
	if !r.started {
		r.start(whole)
		r.watch()
	}
	defer r.dropHeld()
	for _, block := range r.held {
		if _, err := r.w.Write(block); err != nil {
			return fmt.Errorf("%w: %w", context.Canceled, err)
		}
	}
	return nil
}

func (r *reply) start(whole bool) {
	r.started = true
	r.w.Header().Set("Content-Type", r.contentType)
	if whole {
		r.w.Header().Set("Content-Length", strconv.FormatInt(r.size, 10))
	}
}

// watch keeps a client that has stopped reading from holding its query past a time limit or a cancel.
func (r *reply) watch() {
	fired := make(chan struct{})
	stop := context.AfterFunc(r.ctx, func() {
		defer close(fired)
		r.setDeadline(time.Now())
	})
	r.unwatch = func() {
		if !stop() {
			<-fired
		}
	}
}

// setDeadline bounds the writes. A connection that has no deadlines is none the worse for its failing.
func (r *reply) setDeadline(deadline time.Time) {
	_ = http.NewResponseController(r.w).SetWriteDeadline(deadline)
}

// finish sends what is left of a whole reply, once its query has ended.
func (r *reply) finish() {
	if !r.started {
		r.start(true)
	}
	r.sendLast(r.held...)
}

// sendLast gives up in silence: the client then sees a body that is cut short.
func (r *reply) sendLast(blocks ...[]byte) {
	r.setDeadline(time.Now().Add(lastWriteTimeout))
	for _, block := range blocks {
		if _, err := r.w.Write(block); err != nil {
			return
		}
	}
	_ = http.NewResponseController(r.w).Flush()
}

func (r *reply) dropHeld() {
	for _, block := range r.held[:min(len(r.held), maxReusedBlocks)] {
		r.pool.put(block)
	}
	r.held = slices.Delete(r.held, 0, len(r.held))
}

func (r *reply) release() {
	r.dropHeld()
	r.pool.put(r.text)
}
