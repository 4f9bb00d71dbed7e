package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/openwit/openwit/bench/workload"
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: Senders, DisableCompression: true}}

// errBusy marks a refusal that asks the sender to try again.
var errBusy = errors.New("the store is busy")

// call makes a request, whose headers are given as names and values in turn, and times it.
func call(ctx context.Context, method, url string, body []byte, headers ...string) ([]byte, time.Duration, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, 0, err
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	var reply bytes.Buffer
	started := time.Now()
	response, err := client.Do(request)
	if err != nil {
		return nil, 0, err
	}
	defer response.Body.Close()
	_, err = reply.ReadFrom(response.Body)
	elapsed := time.Since(started)
	switch code := response.StatusCode; {
	case code == http.StatusTooManyRequests || code == http.StatusServiceUnavailable:
		err = fmt.Errorf("%w: %.500s", errBusy, reply.Bytes())
	case code >= http.StatusMultipleChoices:
		err = fmt.Errorf("%s from %s: %.500s", response.Status, url, reply.Bytes())
	}
	return reply.Bytes(), elapsed, err
}

// post sends a body until the store takes it, as an exporter would.
func post(ctx context.Context, url string, body []byte, headers ...string) ([]byte, error) {
	const attempts, pause = 300, 100 * time.Millisecond
	for attempt := 1; ; attempt++ {
		reply, _, err := call(ctx, http.MethodPost, url, body, headers...)
		if !errors.Is(err, errBusy) || attempt == attempts {
			return reply, err
		}
		time.Sleep(pause)
	}
}

func sendOTLP(ctx context.Context, spool *workload.Spool, url string, headers ...string) error {
	headers = append(headers, "Content-Type", "application/x-protobuf")
	return spool.Each(ctx, Senders, func(_ int, request []byte) error {
		_, err := post(ctx, url, request, headers...)
		return err
	})
}

// sendLines converts each record to lines of text, and sends them once they fill batchBytes.
func sendLines(ctx context.Context, spool *workload.Spool, batchBytes int, convert func([]byte, workload.Row) []byte, send func([]byte) error) error {
	var batches [Senders][]byte
	err := spool.Each(ctx, Senders, func(sender int, request []byte) error {
		rows, err := workload.Rows(spool.Signal, request)
		batch := batches[sender]
		for _, row := range rows {
			batch = convert(batch, row)
		}
		if err == nil && len(batch) >= batchBytes {
			batch, err = batch[:0], send(batch)
		}
		batches[sender] = batch
		return err
	})
	for _, batch := range batches {
		if err == nil && len(batch) > 0 {
			err = send(batch)
		}
	}
	return err
}
