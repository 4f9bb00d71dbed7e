package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/openwit/openwit/bench/question"
	"github.com/openwit/openwit/bench/store"
	"github.com/openwit/openwit/bench/workload"
)

// result is what was measured of one store. The ingest figures are of the logs alone.
type result struct {
	store.Traits
	IngestCPU, IngestTime               time.Duration
	Bytes                               int64
	IdleMemory, PeakMemory, QueryMemory int64
	// Each list has a time for each case, which is 0 if an answer was wrong, or is nil if not measured.
	Warm, FirstTouch, SmallCache, DuringIngest []time.Duration
	Wrong                                      []string
}

// trial is one store being measured.
type trial struct {
	store.Store
	data    *dataset
	process *store.Process
	result  result
}

// measure loads a store and questions it. Given an earlier result, it keeps that run's data and
// ingest figures, and only asks again.
func measure(ctx context.Context, s store.Store, folder string, data *dataset, earlier *result) (*result, error) {
	t := &trial{Store: s, data: data, result: result{Traits: s.Traits()}}
	defer t.stop()
	steps := []func(context.Context) error{t.restart, t.ingestLogs, t.ingestOthers, t.askWarm}
	if earlier != nil {
		t.result = *earlier
		t.result.Wrong = nil
		steps = []func(context.Context) error{t.restart, t.settle, t.askWarm}
	} else if err := os.RemoveAll(folder); err != nil {
		return nil, err
	}
	if t.result.StartsQuickly {
		steps = append(steps, t.askFirstTouch)
	}
	if openwit, ok := s.(*store.Openwit); ok {
		steps = append(steps,
			func(ctx context.Context) error { return t.askWithSmallCache(ctx, openwit) },
			func(ctx context.Context) error { return t.askDuringIngest(ctx, openwit) })
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return &t.result, nil
}

func (t *trial) stop() {
	if t.process != nil {
		t.process.Stop()
		t.process = nil
	}
}

func (t *trial) restart(ctx context.Context) (err error) {
	t.stop()
	t.process, err = t.Start(ctx)
	return err
}

// ingestLogs counts all that the store does by itself, but not the merge that it is then asked for.
func (t *trial) ingestLogs(ctx context.Context) error {
	log.Printf("%s: loading", t.result.Name)
	before, err := t.process.CPUOnceIdle(ctx)
	if err != nil {
		return err
	}
	if t.result.IdleMemory, _, err = t.process.Memory(); err != nil {
		return err
	}
	started := time.Now()
	if err := t.Load(ctx, t.data.logs()); err != nil {
		return err
	}
	t.result.IngestTime = time.Since(started)
	if err := t.Flush(ctx); err != nil {
		return err
	}
	after, err := t.process.CPUOnceIdle(ctx)
	if err != nil {
		return err
	}
	t.result.IngestCPU = after - before
	if _, t.result.PeakMemory, err = t.process.Memory(); err != nil {
		return err
	}
	if err := t.settle(ctx); err != nil {
		return err
	}
	t.result.Bytes, err = t.Bytes(ctx)
	return err
}

func (t *trial) ingestOthers(ctx context.Context) error {
	for _, spool := range t.data.spools[workload.Logs+1:] {
		if err := t.Load(ctx, spool); err != nil {
			return err
		}
	}
	if err := t.Flush(ctx); err != nil {
		return err
	}
	return t.settle(ctx)
}

func (t *trial) settle(ctx context.Context) error {
	if err := t.Optimize(ctx); err != nil {
		return err
	}
	_, err := t.process.CPUOnceIdle(ctx)
	return err
}

// ask times one question, and gives 0 if its answer is wrong.
func (t *trial) ask(ctx context.Context, c *question.Case, n int) (time.Duration, error) {
	q := &c.Questions[n]
	answer, elapsed, err := t.Ask(ctx, q)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", c.Name, err)
	}
	if wrong := q.Check(answer, c.Truths[n], t.result.Tolerance); wrong != nil {
		t.result.Wrong = append(t.result.Wrong, fmt.Sprintf("%s %+v: %v", c.Name, q.Where, wrong))
		elapsed = 0
	}
	return elapsed, nil
}

// medians gives, for each case, the median time of some of its questions. It goes round the cases,
// so that what one leaves in a cache must outlast the others. Before each, it calls prepare if set.
func (t *trial) medians(ctx context.Context, from, to int, prepare func(context.Context) error) ([]time.Duration, error) {
	times := make([][]time.Duration, len(t.data.cases))
	for n := from; n < to; n++ {
		for i := range t.data.cases {
			if prepare != nil {
				if err := prepare(ctx); err != nil {
					return nil, err
				}
			}
			elapsed, err := t.ask(ctx, &t.data.cases[i], n)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], elapsed)
		}
	}
	medians := make([]time.Duration, len(times))
	for i, all := range times {
		if slices.Sort(all); all[0] > 0 {
			medians[i] = all[len(all)/2]
		}
	}
	return medians, nil
}

func (t *trial) warmMedians(ctx context.Context) ([]time.Duration, error) {
	// A JIT compiler needs the same questions many times over.
	const mostRounds, mostTime = 20, 30 * time.Second
	for round, started := 0, time.Now(); round < mostRounds && time.Since(started) < mostTime; round++ {
		if _, err := t.medians(ctx, 0, warmUps, nil); err != nil {
			return nil, err
		}
	}
	return t.medians(ctx, warmUps, len(t.data.cases[0].Questions), nil)
}

func (t *trial) askWarm(ctx context.Context) (err error) {
	log.Printf("%s: asking", t.result.Name)
	if t.result.Warm, err = t.warmMedians(ctx); err == nil {
		t.result.QueryMemory, _, err = t.process.Memory()
	}
	return err
}

func (t *trial) askFirstTouch(ctx context.Context) (err error) {
	log.Printf("%s: asking each query first after a restart", t.result.Name)
	t.result.FirstTouch, err = t.medians(ctx, warmUps, warmUps+1, t.restart)
	return err
}

func (t *trial) askWithSmallCache(ctx context.Context, openwit *store.Openwit) (err error) {
	openwit.CacheMiB = max(1, t.result.Bytes/10>>20)
	log.Printf("%s: asking with a cache of %d MiB", t.result.Name, openwit.CacheMiB)
	if err = t.restart(ctx); err == nil {
		t.result.SmallCache, err = t.warmMedians(ctx)
	}
	openwit.CacheMiB = 0
	return err
}

// askDuringIngest sends later logs at half the top rate meanwhile. They are made beforehand, and
// lie past every question's time bounds, so that the truths still hold.
func (t *trial) askDuringIngest(ctx context.Context, openwit *store.Openwit) error {
	const duration = 6 * time.Second
	log.Printf("%s: asking during ingest", t.result.Name)
	interval := 2 * t.result.IngestTime / time.Duration(t.data.logs().Requests())
	requests := make(chan []byte, duration/interval)
	for i := range cap(requests) {
		request, err := t.data.generator.Encode(workload.Logs, t.data.logs().Requests()+i)
		if err != nil {
			return err
		}
		requests <- request
	}
	close(requests)
	if err := t.restart(ctx); err != nil {
		return err
	}
	if _, err := t.medians(ctx, 0, warmUps, nil); err != nil {
		return err
	}

	var senders errgroup.Group
	pace := time.NewTicker(interval)
	defer pace.Stop()
	for range store.Senders {
		senders.Go(func() error {
			for request := range requests {
				<-pace.C
				if err := openwit.Send(ctx, request); err != nil {
					return err
				}
			}
			return nil
		})
	}
	// Pauses spread the questions over most of the sending, and so over several flushes.
	timed := len(t.data.cases[0].Questions) - warmUps
	pause := func(context.Context) error {
		time.Sleep(duration / time.Duration(2*timed*len(t.data.cases)))
		return nil
	}
	var err error
	if t.result.DuringIngest, err = t.medians(ctx, warmUps, warmUps+timed, pause); err != nil {
		return err
	}
	return senders.Wait()
}
