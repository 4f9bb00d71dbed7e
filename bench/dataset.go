package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openwit/openwit/bench/question"
	"github.com/openwit/openwit/bench/workload"
)

// warmUps is how many of a case's questions are asked, and checked, before those that are timed.
const warmUps = 2

// dataset is what every store is given and asked.
type dataset struct {
	folder    string
	generator *workload.Generator
	spools    []*workload.Spool
	cases     []question.Case
}

// prepare makes the data, the questions and their truths, or finds them from an earlier run.
func prepare(ctx context.Context, o options) (_ *dataset, err error) {
	d := &dataset{}
	name := fmt.Sprintf("%d-logs-seed-%d-repetitions-%d", o.logs, o.seed, o.repetitions)
	if o.loghub != "" {
		name += "-loghub"
	}
	if o.queries != "" {
		name += "-only-" + url.PathEscape(o.queries)
	}
	if d.folder, err = filepath.Abs(filepath.Join(o.folder, name)); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(d.folder, 0o755); err != nil {
		return nil, err
	}
	if d.generator, err = workload.New(o.seed, o.loghub); err != nil {
		return nil, err
	}
	log.Printf("Preparing the data in %s", d.folder)
	for _, signal := range workload.Signals {
		spool, err := d.generator.Spool(d.folder, signal, signal.Requests(o.logs))
		if err != nil {
			return nil, err
		}
		d.spools = append(d.spools, spool)
	}

	path := filepath.Join(d.folder, "questions.json")
	if earlier, err := load[[]question.Case](path); err == nil {
		d.cases = *earlier
		return d, nil
	} else if !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	log.Print("Working out the true answers")
	if d.cases, err = question.Suite(o.seed, d.spools, warmUps+o.repetitions); err != nil {
		return nil, err
	}
	d.cases = slices.DeleteFunc(d.cases, func(c question.Case) bool { return !strings.Contains(c.Name, o.queries) })
	if len(d.cases) == 0 {
		return nil, fmt.Errorf("no query has %q in its name", o.queries)
	}
	if err := question.WorkOut(ctx, d.cases, d.spools); err != nil {
		return nil, err
	}
	return d, save(path, &d.cases)
}

func (d *dataset) logs() *workload.Spool { return d.spools[workload.Logs] }

func (d *dataset) close() {
	for _, spool := range d.spools {
		_ = spool.Close()
	}
}

func save[T any](path string, value *T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

func load[T any](path string) (*T, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	value := new(T)
	return value, json.Unmarshal(text, value)
}
