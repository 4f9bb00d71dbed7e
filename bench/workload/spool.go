package workload

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Spool is one signal's requests in a file, so that sending them costs the sender little. Each
// has its length before it.
type Spool struct {
	Signal Signal
	file   *os.File
	// starts holds where each request's length is, and then the file's size.
	starts []int64
}

const lengthSize = 4

// Spool opens the signal's file in a folder, writing it first if it is not there.
func (g *Generator) Spool(folder string, signal Signal, requests int) (*Spool, error) {
	path := filepath.Join(folder, signal.String()+".otlp")
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		if err := g.writeSpool(path, signal, requests); err != nil {
			return nil, err
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &Spool{Signal: signal, file: file, starts: []int64{0}}
	for i := range requests {
		var length [lengthSize]byte
		if _, err := file.ReadAt(length[:], s.starts[i]); err != nil {
			return nil, errors.Join(fmt.Errorf("read request %d of %s: %w", i, path, err), file.Close())
		}
		s.starts = append(s.starts, s.starts[i]+lengthSize+int64(binary.LittleEndian.Uint32(length[:])))
	}
	return s, nil
}

func (g *Generator) writeSpool(path string, signal Signal, requests int) error {
	file, err := os.Create(path + ".tmp")
	if err != nil {
		return err
	}
	if err := errors.Join(g.writeRequests(file, signal, requests), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func (g *Generator) writeRequests(w io.Writer, signal Signal, requests int) error {
	for i := range requests {
		request, err := g.Encode(signal, i)
		if err != nil {
			return err
		}
		if _, err := w.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(request))), request...)); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the file.
func (s *Spool) Close() error { return s.file.Close() }

// Requests is the number of requests.
func (s *Spool) Requests() int { return len(s.starts) - 1 }

// Records is the number of records.
func (s *Spool) Records() int { return s.Requests() * RequestRecords }

// Size is the bytes of all requests.
func (s *Spool) Size() int64 { return s.starts[s.Requests()] - int64(lengthSize*s.Requests()) }

// Read gives one request, in the buffer if that has room.
func (s *Spool) Read(i int, buffer []byte) ([]byte, error) {
	start := s.starts[i] + lengthSize
	size := int(s.starts[i+1] - start)
	if cap(buffer) < size {
		buffer = make([]byte, size, 2*size)
	}
	_, err := s.file.ReadAt(buffer[:size], start)
	return buffer[:size], err
}

// Each hands the requests, in order, to several workers. A request is valid during its call only.
func (s *Spool) Each(ctx context.Context, workers int, use func(worker int, request []byte) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for worker := range workers {
		group.Go(func() (err error) {
			var request []byte
			for i := int(next.Add(1)) - 1; i < s.Requests() && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if request, err = s.Read(i, request); err != nil {
					return err
				}
				if err = use(worker, request); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
