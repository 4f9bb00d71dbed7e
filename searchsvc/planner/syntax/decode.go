package syntax

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Script is the statements of one SQL text.
type Script struct {
	Statements []Statement
	// Parameters names the first statement's parameters: "1" for $1 and for the first ?.
	Parameters []string
}

// ParseError is DuckDB's refusal of a text.
type ParseError struct {
	Message string
	// NotQuery says that the text is SQL, but not a query.
	NotQuery bool
	// Position is where the fault is, or -1.
	Position int
}

func (e *ParseError) Error() string { return e.Message }

// Decode reads the output of json_serialize_sql. If that reports a fault, the error is a *ParseError.
func Decode(tree []byte) (Script, error) {
	var document struct {
		Failed     bool   `json:"error"`
		Message    string `json:"error_message"`
		Position   string `json:"position"`
		Statements []struct {
			Statement
			Parameters []struct {
				Name string `json:"key"`
			} `json:"named_param_map"`
		} `json:"statements"`
	}
	if err := json.Unmarshal(tree, &document); err != nil {
		return Script{}, fmt.Errorf("decode the syntax tree: %w", err)
	}
	if document.Failed {
		position, err := strconv.Atoi(document.Position)
		if err != nil {
			position = -1
		}
		return Script{}, &ParseError{Message: document.Message, NotQuery: strings.HasPrefix(document.Message, "Only SELECT"), Position: position}
	}
	var script Script
	for i, statement := range document.Statements {
		script.Statements = append(script.Statements, statement.Statement)
		if i == 0 {
			for _, parameter := range statement.Parameters {
				script.Parameters = append(script.Parameters, parameter.Name)
			}
		}
	}
	return script, nil
}
