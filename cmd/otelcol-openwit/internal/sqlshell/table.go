package sqlshell

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/terminal"
)

// maxPadding keeps one huge value from widening every row. Longer values are still printed whole.
const maxPadding = 100

type result struct {
	Columns []struct{ Name string }
	Rows    [][]json.RawMessage
	Stats   struct {
		ElapsedMs float64 `json:"elapsed_ms"`
	}
}

type cell struct {
	text   string
	number bool
}

func newCell(value json.RawMessage) cell {
	var text string
	switch {
	case string(value) == "null":
		return cell{text: "NULL"}
	case json.Unmarshal(value, &text) == nil:
		return cell{text: terminal.Line(text)}
	default:
		// Numbers are printed as they came, with every digit.
		return cell{text: terminal.Line(string(value)), number: value[0] == '-' || value[0] >= '0' && value[0] <= '9'}
	}
}

func writeTable(out *bufio.Writer, reply io.Reader) error {
	var r result
	if err := json.NewDecoder(reply).Decode(&r); err != nil {
		return err
	}
	if len(r.Columns) == 0 {
		return errors.New("the reply has no columns; is this Openwit's SQL address?")
	}
	lines := make([][]cell, 1, len(r.Rows)+1)
	for _, column := range r.Columns {
		lines[0] = append(lines[0], cell{text: terminal.Line(column.Name)})
	}
	for _, row := range r.Rows {
		if len(row) != len(r.Columns) {
			return fmt.Errorf("a row has %d values for %d columns", len(row), len(r.Columns))
		}
		line := make([]cell, len(row))
		for i, value := range row {
			line[i] = newCell(value)
		}
		lines = append(lines, line)
	}

	widths := make([]int, len(r.Columns))
	for _, line := range lines {
		for i, c := range line {
			widths[i] = max(widths[i], min(terminal.Width(c.text), maxPadding))
		}
	}
	rule := make([]string, len(widths))
	for i, width := range widths {
		rule[i] = strings.Repeat("-", width)
	}
	fmt.Fprintln(out, formatLine(lines[0], widths))
	fmt.Fprintln(out, strings.Join(rule, "-+-"))
	for _, line := range lines[1:] {
		fmt.Fprintln(out, formatLine(line, widths))
	}
	noun := "rows"
	if len(r.Rows) == 1 {
		noun = "row"
	}
	_, err := fmt.Fprintf(out, "(%d %s, %.1f ms)\n", len(r.Rows), noun, r.Stats.ElapsedMs)
	return err
}

func formatLine(line []cell, widths []int) string {
	texts := make([]string, len(line))
	for i, c := range line {
		padding := strings.Repeat(" ", max(0, widths[i]-terminal.Width(c.text)))
		switch {
		case c.number:
			texts[i] = padding + c.text
		case i < len(line)-1:
			texts[i] = c.text + padding
		default:
			texts[i] = c.text
		}
	}
	return strings.Join(texts, " | ")
}
