package query

import "encoding/json"

// Param is one parameter of a statement, as JSON, so that an integer keeps every digit.
type Param = json.RawMessage
