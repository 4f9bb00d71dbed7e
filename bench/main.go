// Command bench measures Openwit beside VictoriaLogs, ClickHouse and OpenSearch, one at a time, on
// the same data and questions. docs/performance.md has the method and the results.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openwit/openwit/bench/store"
)

type options struct {
	logs, repetitions int
	seed              uint64
	loghub, folder    string
	stores, queries   string
	askAgain          bool

	openwit, victoriaLogs, chDB, openSearch string
}

func parseOptions() options {
	var o options
	flag.IntVar(&o.logs, "logs", 10_000_000, "number of logs; there is a span for every 5 and a metric point for every 10")
	flag.IntVar(&o.repetitions, "repetitions", 7, "timed askings of each query, each with other needles and time bounds")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the data and the questions")
	flag.StringVar(&o.loghub, "loghub", "", "a Loghub folder to take plain-text messages from")
	flag.StringVar(&o.folder, "folder", "", "keep the data and results here, and report earlier results with the new (default: a temporary folder)")
	flag.StringVar(&o.stores, "stores", "", "measure only these, such as openwit,victorialogs (default: all that are found)")
	flag.StringVar(&o.queries, "queries", "", "ask only the queries whose names contain this text")
	flag.BoolVar(&o.askAgain, "ask-again", false, "load nothing into a store that -folder already holds, and keep its ingest figures")
	flag.StringVar(&o.openwit, "openwit", "bin/otelcol-openwit", "the Openwit binary")
	flag.StringVar(&o.victoriaLogs, "victorialogs", "victoria-logs", "the VictoriaLogs binary")
	flag.StringVar(&o.chDB, "chdb", "", "libchdb.so, from the npm package chdb")
	flag.StringVar(&o.openSearch, "opensearch", os.Getenv("OPENSEARCH_HOME"), "the folder that holds OpenSearch's bin/opensearch")
	flag.Parse()
	return o
}

func main() {
	log.SetFlags(log.Ltime)
	if len(os.Args) == 4 && os.Args[1] == store.ServeChDBCommand {
		log.Fatal(store.ServeChDB(os.Args[2], os.Args[3]))
	}
	if err := run(parseOptions()); err != nil {
		log.Fatal(err)
	}
}

func run(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if o.logs < 100_000 || o.repetitions < 1 {
		return errors.New("-logs must be 100000 or more, and -repetitions 1 or more")
	}
	if o.folder == "" {
		o.folder = filepath.Join(os.TempDir(), "openwit-bench-"+rand.Text())
		defer os.RemoveAll(o.folder)
	}
	data, err := prepare(ctx, o)
	if err != nil {
		return err
	}
	defer data.close()

	var results []*result
	for _, s := range candidates(o, data.folder) {
		name := strings.ToLower(s.Traits().Name)
		path := filepath.Join(data.folder, name+".json")
		measured, err := load[result](path)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		switch {
		case o.stores != "" && !slices.Contains(strings.Split(o.stores, ","), name):
		case s.program == "" && (o.stores != "" || name == "openwit"):
			return fmt.Errorf("%s was not found: name it with %s", s.Traits().Name, s.flag)
		case s.program == "":
			log.Printf("%s was not found, and is left out: name it with %s", s.Traits().Name, s.flag)
		default:
			if !o.askAgain {
				measured = nil
			}
			if measured, err = measure(ctx, s.Store, filepath.Join(data.folder, name), data, measured); err != nil {
				return fmt.Errorf("%s: %w", s.Traits().Name, err)
			}
			if err := save(path, measured); err != nil {
				return err
			}
		}
		if measured != nil {
			results = append(results, measured)
		}
	}
	return report(os.Stdout, data, results)
}

// candidate is a store, with its program's path if that exists.
type candidate struct {
	store.Store
	program, flag string
}

func candidates(o options, folder string) []candidate {
	existing := func(path string) string {
		if found, err := exec.LookPath(path); err == nil {
			path = found
		}
		absolute, err := filepath.Abs(path)
		if _, statErr := os.Stat(path); err != nil || statErr != nil {
			return ""
		}
		return absolute
	}
	openwit, victoriaLogs, chDB, openSearch := existing(o.openwit), existing(o.victoriaLogs), existing(o.chDB), existing(o.openSearch)
	return []candidate{
		{&store.Openwit{Binary: openwit, Folder: filepath.Join(folder, "openwit")}, openwit, "-openwit"},
		{&store.VictoriaLogs{Binary: victoriaLogs, Folder: filepath.Join(folder, "victorialogs")}, victoriaLogs, "-victorialogs"},
		{&store.ClickHouse{Library: chDB, Folder: filepath.Join(folder, "clickhouse")}, chDB, "-chdb"},
		{&store.OpenSearch{Home: openSearch, Folder: filepath.Join(folder, "opensearch")}, openSearch, "-opensearch"},
	}
}
