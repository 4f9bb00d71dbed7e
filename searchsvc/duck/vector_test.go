package duck

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/jsontext"
)

// scalarValues pairs expressions with their JSON, which is the same inside a VARIANT.
var scalarValues = [][2]string{
	{"NULL", "null"},
	{"true", "true"},
	{"false", "false"},
	{"(-128)::TINYINT", "-128"},
	{"(-32768)::SMALLINT", "-32768"},
	{"(-2147483648)::INTEGER", "-2147483648"},
	{"9007199254740993", "9007199254740993"},
	{"255::UTINYINT", "255"},
	{"65535::USMALLINT", "65535"},
	{"4294967295::UINTEGER", "4294967295"},
	{"18446744073709551615::UBIGINT", "18446744073709551615"},
	{"(-5)::HUGEINT", "-5"},
	{"9223372036854775808::HUGEINT", "9223372036854775808"},
	{"'-170141183460469231731687303715884105728'::HUGEINT", "-170141183460469231731687303715884105728"},
	{"'340282366920938463463374607431768211455'::UHUGEINT", "340282366920938463463374607431768211455"},
	{"'-1234567890123456789012345678901234567890123'::BIGNUM", "-1234567890123456789012345678901234567890123"},
	{"256::BIGNUM", "256"},
	{"(-0.05)::DECIMAL(4,3)", "-0.050"},
	{"12::DECIMAL(9,0)", "12"},
	{"1234567890.12345678::DECIMAL(18,8)", "1234567890.12345678"},
	{"'-1234567890123456789012345678.0123456789'::DECIMAL(38,10)", "-1234567890123456789012345678.0123456789"},
	{"0.1::FLOAT", "0.1"},
	{"3::DOUBLE", "3.0"},
	{"'nan'::DOUBLE", `"NaN"`},
	{"'inf'::FLOAT", `"Infinity"`},
	{"'-inf'::DOUBLE", `"-Infinity"`},
	{`'<é"' || chr(10) || chr(0)`, `"<é\"\n\u0000"`},
	{`'\xFF\x00'::BLOB`, `"/wA="`},
	{"'0010110001'::BIT", `"0010110001"`},
	{"'POINT(0 0)'::GEOMETRY", `"AQEAAAAAAAAAAAAAAAAAAAAAAAAA"`},
	{"'F0e1d2c3-b4a5-4697-8879-6a5b4c3d2e1f'::UUID", `"f0e1d2c3-b4a5-4697-8879-6a5b4c3d2e1f"`},
	{"'it''s'::ENUM('a', 'it''s')", `"it's"`},
	{"DATE '1969-12-31'", `"1969-12-31"`},
	{"DATE 'infinity'", `"infinity"`},
	{"TIME '01:02:03.5'", `"01:02:03.5"`},
	{"'23:59:59.000000001'::TIME_NS", `"23:59:59.000000001"`},
	{"'01:02:03-05:30'::TIMETZ", `"01:02:03-05:30"`},
	{"'01:02:03+00'::TIMETZ", `"01:02:03Z"`},
	{"TIMESTAMP_S '2027-01-02 03:04:05'", `"2027-01-02T03:04:05Z"`},
	{"TIMESTAMP_MS '2027-01-02 03:04:05.678'", `"2027-01-02T03:04:05.678Z"`},
	{"TIMESTAMP '1969-12-31 23:59:59.999999'", `"1969-12-31T23:59:59.999999Z"`},
	{"TIMESTAMP '-infinity'", `"-infinity"`},
	{"TIMESTAMP_NS '2027-01-02 03:04:05.123456789'", `"2027-01-02T03:04:05.123456789Z"`},
	{"TIMESTAMPTZ '2027-01-02 03:04:05+01'", `"2027-01-02T02:04:05Z"`},
	{"'2027-01-02 03:04:05.123456789+01'::TIMESTAMPTZ_NS", `"2027-01-02T02:04:05.123456789Z"`},
	{"INTERVAL '14 months 1 day 100:00:00.25'", `"1 year 2 months 1 day 100:00:00.25"`},
	{"[1, NULL]", "[1,null]"},
	{"[]", "[]"},
	{"[[1, 2], [3, 4]]::INT[2][2]", "[[1,2],[3,4]]"},
	{`{'a b': [1.5], 'select': {'n': NULL}}`, `{"a b":[1.5],"select":{"n":null}}`},
}

var otherValues = [][2]string{
	{"(1, 'a')", `[1,"a"]`},
	{"{}", "{}"},
	{"MAP {1: 'a', 2: NULL}", `{"1":"a","2":null}`},
	{"MAP {'k': MAP {[1]: true}}", `{"k":{"[1]":true}}`},
	{"'x'::UNION(n INT, s VARCHAR)", `"x"`},
	{`'{"a": [1, 9007199254740993]}'::JSON`, `{"a": [1, 9007199254740993]}`},
	{`('[NaN, -inf,' || chr(10) || '{"a,]": 1,},]')::JSON`, `["NaN","-Infinity",{"a,]":1}]`},
	{`['"a"'::JSON, NULL, '1']`, `["a",null,1]`},
	{"[1::VARIANT, 'a'::VARIANT, NULL]", `[1,"a",null]`},
}

func TestValuesAsJSON(t *testing.T) {
	conn := openConn(t, Settings{})
	check := func(expression, want string) {
		// The NULL before it moves the value from the start of every vector.
		rows, err := fetch(t.Context(), conn, "SELECT unnest([NULL, "+expression+", "+expression+"])")
		if assert.NoError(t, err, expression) {
			assert.Equal(t, []string{"[null]", "[" + want + "]", "[" + want + "]"}, rows, expression)
		}
	}
	for _, value := range scalarValues {
		check(value[0], value[1])
		check("("+value[0]+")::VARIANT", value[1])
	}
	for _, value := range otherValues {
		check(value[0], value[1])
	}
}

func TestTypesAreNamedAsTypeofNamesThem(t *testing.T) {
	conn := openConn(t, Settings{})
	for _, value := range append(otherValues, scalarValues...) {
		result, err := conn.Query(t.Context(), "SELECT "+value[0]+", typeof("+value[0]+")", nil)
		if !assert.NoError(t, err, value[0]) {
			continue
		}
		batch, err := result.Next()
		require.NoError(t, err)
		assert.Equal(t, string(batch.Vectors[1].AppendText(nil, 0)), result.Columns[0].Type)

		if text, quoted := strings.CutPrefix(value[1], `"`); quoted && !strings.Contains(text, `\`) {
			assert.Equal(t, strings.TrimSuffix(text, `"`), string(batch.Vectors[0].AppendText(nil, 0)))
		}
		result.Close()
	}
}

func TestIntervalsReadAsInDuckDB(t *testing.T) {
	rows := mustFetch(t, openConn(t, Settings{}), `SELECT i, i::VARCHAR FROM (SELECT to_months(m) + to_days(d) + to_microseconds(u) AS i
		FROM unnest([0, 1, -1, 12, -26]) a(m), unnest([0, 1, -1, 40]) b(d), unnest([0, 1, -1500000, 90061000000]) c(u))`)
	require.Len(t, rows, 80)
	for _, row := range rows {
		var pair [2]string
		require.NoError(t, json.Unmarshal([]byte(row), &pair))
		assert.Equal(t, pair[1], pair[0])
	}
}

func TestEveryTypeHasAFormInArrow(t *testing.T) {
	conn := openConn(t, Settings{})
	for _, value := range append(otherValues, scalarValues...) {
		result, err := conn.Query(t.Context(), "SELECT "+value[0]+" AS v", nil)
		if !assert.NoError(t, err, value[0]) {
			continue
		}
		schema, err := result.ArrowSchema()
		if assert.NoError(t, err, value[0]) {
			_, err = result.Next()
			require.NoError(t, err)
			if record, err := result.ArrowRecord(schema); assert.NoError(t, err, value[0]) {
				assert.EqualValues(t, 1, record.NumRows())
				record.Release()
			}
		}
		result.Close()
	}
}

func FuzzEmbeddedJSON(f *testing.F) {
	for _, seed := range []string{`{"a":1}`, "[1,\n2,]", `{"a":NaN}`, `"\`, `]`, ``, `{"a" 1}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if !utf8.Valid(text) {
			t.Skip("DuckDB's text is UTF-8")
		}
		embedded := appendEmbedded([]byte("[0,"), text, new(jsontext.Walker))
		require.True(t, json.Valid(append(embedded, ']')), "%s", embedded)
		require.NotContains(t, string(embedded), "\n")
		if json.Valid(text) {
			want, _ := json.Marshal(json.RawMessage(text))
			got, _ := json.Marshal(json.RawMessage(embedded[3:]))
			require.Equal(t, string(want), string(got))
		}
	})
}
