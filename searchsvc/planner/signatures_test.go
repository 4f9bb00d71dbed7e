package planner_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// signaturesSQL writes signature/builtin.txt. It leaves out the functions that read or change
// settings, the catalog or the process, that take SQL as text, or that take DuckDB's inner state as bytes.
const signaturesSQL = `
WITH callable AS (
  SELECT *, list_transform(parameter_types || [varargs, return_type], lambda t: CASE
      WHEN t IS NULL OR t IN ('ANY', 'T', 'K', 'V', '"NULL"', 'INVALID') THEN 'a'
      WHEN t LIKE '%]' OR t IN ('LIST', 'ARRAY') THEN 'l'
      WHEN t LIKE '%INT' OR t LIKE '%INTEGER' THEN 'i'
      WHEN t IN ('DOUBLE', 'FLOAT', 'DECIMAL') THEN 'f'
      WHEN t IN ('TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ_NS') THEN 'z'
      WHEN t = 'TIMESTAMP_NS' THEN 'n'
      WHEN t LIKE 'TIMESTAMP%' THEN 't'
      ELSE coalesce(MAP {'VARCHAR': 's', 'JSON': 'j', 'BOOLEAN': 'b', 'DATE': 'd', 'INTERVAL': 'v', 'LAMBDA': 'm'}[t], 'x') END) AS letters
  FROM duckdb_functions()
  WHERE function_type IN ('scalar', 'aggregate', 'window', 'macro')
    AND NOT regexp_matches(function_name, ' |^(__|pg_|has_|inet_|openwit_|duckdb_|json_copy_|current_(c|data|q|r|s|tr|u))|_sql$|_plan$|_description$|_pg_')
    AND function_name NOT IN ('currval', 'nextval', 'setval', 'setseed', 'getvariable', 'get_block_size', 'index_key', 'format_type',
      'session_user', 'user', 'sleep_ms', 'stats', 'txid_current', 'vector_type', 'write_log', 'parse_duckdb_log_message',
      'alias', 'in_search_path', 'combine', 'combine_aggr', 'finalize', 'to_aggregate_state', 'variant_bytes_to_variant'))
SELECT function_name || ' '
  || CASE WHEN bool_or(function_type = 'aggregate') THEN 'aggregate' WHEN bool_or(stability = 'VOLATILE') THEN 'volatile' ELSE 'scalar' END || ' '
  || array_to_string(list_sort(list(DISTINCT
       array_to_string(letters[:-3], '') || if(varargs IS NULL, '', letters[-2] || '*') || ':' || letters[-1])), ' ') AS line
FROM callable GROUP BY function_name ORDER BY function_name`

func TestSignaturesAreDuckDBs(t *testing.T) {
	functions, err := newEngine(t).fetch(t.Context(), signaturesSQL, nil)
	require.NoError(t, err)
	var list string
	for _, row := range functions.rows {
		list += strings.Trim(row[0], `"`) + "\n"
	}
	golden(t, "signature/builtin.txt", list)
}
