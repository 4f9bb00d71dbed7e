package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// report writes the results as Markdown tables. It fails if Openwit gave a wrong answer.
func report(w io.Writer, data *dataset, results []*result) error {
	var text strings.Builder
	logs := data.logs()
	fmt.Fprintf(&text, "%d logs of %d bytes of OTLP each.\n\n", logs.Records(), logs.Size()/int64(logs.Records()))
	writeIngest(&text, float64(logs.Records()), results)
	writeQueries(&text, data, results)
	openwit := named(results, "Openwit")
	if openwit != nil {
		writeConditions(&text, data, openwit, named(results, "VictoriaLogs"))
	}
	for _, r := range results {
		for _, wrong := range r.Wrong {
			fmt.Fprintf(&text, "Wrong answer from %s: %s\n", r.Name, wrong)
		}
	}
	if _, err := io.WriteString(w, text.String()); err != nil {
		return err
	}
	if openwit != nil && len(openwit.Wrong) > 0 {
		return errors.New("some of Openwit's answers were wrong")
	}
	return nil
}

func named(results []*result, name string) *result {
	if i := slices.IndexFunc(results, func(r *result) bool { return r.Name == name }); i >= 0 {
		return results[i]
	}
	return nil
}

func writeRow(text *strings.Builder, first string, cells ...string) {
	fmt.Fprintf(text, "| %s | %s |\n", first, strings.Join(cells, " | "))
}

func writeHeader(text *strings.Builder, first string, names ...string) {
	writeRow(text, first, names...)
	text.WriteString("|---|" + strings.Repeat("--:|", len(names)) + "\n")
}

func each(results []*result, cell func(*result) string) []string {
	cells := make([]string, len(results))
	for i, r := range results {
		cells[i] = cell(r)
	}
	return cells
}

func nameOf(r *result) string { return r.Name }

// figure has three significant digits, or all those before the point.
func figure(value float64) string {
	if !(value > 0) || math.IsInf(value, 0) {
		return "wrong"
	}
	return strconv.FormatFloat(value, 'f', max(0, 2-int(math.Floor(math.Log10(value)))), 64)
}

func writeIngest(text *strings.Builder, records float64, results []*result) {
	writeHeader(text, "Logs", each(results, nameOf)...)
	row := func(name string, value func(*result) float64) {
		writeRow(text, name, each(results, func(r *result) string { return figure(value(r)) })...)
	}
	row("Ingest CPU, ns a record", func(r *result) float64 { return float64(r.IngestCPU) / records })
	writeRow(text, "Acknowledged records a second", each(results, func(r *result) string {
		if !r.TakesOTLP {
			return ""
		}
		return figure(records / r.IngestTime.Seconds())
	})...)
	row("Bytes on disk a record", func(r *result) float64 { return float64(r.Bytes) / records })
	row("Peak memory while ingesting, MB", func(r *result) float64 { return float64(r.PeakMemory) / 1e6 })
	row("Memory after the queries, MB", func(r *result) float64 { return float64(r.QueryMemory) / 1e6 })
	row("Memory when idle and empty, MB", func(r *result) float64 { return float64(r.IdleMemory) / 1e6 })
	text.WriteString("\n")
}

// writeTimes writes a table with a column for each list of times, and their geometric means. With
// ratio, a last column gives the lowest of the others over the first.
func writeTimes(text *strings.Builder, data *dataset, names []string, lists [][]time.Duration, ratio bool) {
	if ratio {
		names = append(names, "Fastest peer ÷ "+names[0])
	}
	writeHeader(text, "Query, ms", names...)
	logSums, counts := make([]float64, len(names)), make([]float64, len(names))
	for i, c := range data.cases {
		var values []float64
		fastest := math.Inf(1)
		for n, times := range lists {
			if values = append(values, float64(times[i])/float64(time.Millisecond)); n > 0 && times[i] > 0 {
				fastest = min(fastest, values[n])
			}
		}
		if ratio {
			values = append(values, fastest/values[0])
		}
		cells := make([]string, len(values))
		for n, value := range values {
			if cells[n] = figure(value); value > 0 && !math.IsInf(value, 0) {
				logSums[n] += math.Log(value)
				counts[n]++
			}
		}
		writeRow(text, c.Name, cells...)
	}
	means := make([]string, len(names))
	for n := range means {
		means[n] = "**" + figure(math.Exp(logSums[n]/counts[n])) + "**"
	}
	writeRow(text, "**Geometric mean**", means...)
	text.WriteString("\n")
}

func writeQueries(text *strings.Builder, data *dataset, results []*result) {
	var lists [][]time.Duration
	for _, r := range results {
		lists = append(lists, r.Warm)
	}
	writeTimes(text, data, each(results, nameOf), lists, len(results) > 1 && results[0].Name == "Openwit")
}

func writeConditions(text *strings.Builder, data *dataset, openwit, victoria *result) {
	names := []string{"Openwit, small cache", "Openwit, during ingest", "Openwit, first touch"}
	lists := [][]time.Duration{openwit.SmallCache, openwit.DuringIngest, openwit.FirstTouch}
	if victoria != nil {
		names, lists = append(names, "VictoriaLogs, first touch"), append(lists, victoria.FirstTouch)
	}
	writeTimes(text, data, names, lists, false)
}
