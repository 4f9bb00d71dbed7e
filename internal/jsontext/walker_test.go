package jsontext

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/schema"
)

// found is a Value that outlasts its Walker, with its key or path.
type found struct {
	name string
	kind schema.Kind
	word int64
	text string
}

func keep(name string, v Value) found { return found{name, v.Kind, v.Word, string(v.Text)} }

// membersByEncodingJSON is the oracle. It takes a valid object.
func membersByEncodingJSON(t *testing.T, object string) (members []found) {
	decoder := json.NewDecoder(strings.NewReader(object))
	_, err := decoder.Token()
	require.NoError(t, err)
	for decoder.More() {
		key, err := decoder.Token()
		require.NoError(t, err)
		var raw json.RawMessage
		require.NoError(t, decoder.Decode(&raw))
		m := found{name: key.(string)}
		integer, intErr := strconv.ParseInt(string(raw), 10, 64)
		switch c := raw[0]; {
		case c == '{' || c == '[' || c == 'n':
			m.kind, m.text = schema.JSON, string(raw)
		case c == '"':
			require.NoError(t, json.Unmarshal(raw, &m.text))
		case c == 't':
			m.kind, m.word = schema.Bool, 1
		case c == 'f':
			m.kind = schema.Bool
		case intErr == nil:
			m.kind, m.word = schema.Int, integer
		case bytes.ContainsAny(raw, ".eE"):
			f, _ := strconv.ParseFloat(string(raw), 64)
			m.kind, m.word = schema.Double, int64(math.Float64bits(f))
		default:
			m.text = string(raw)
		}
		members = append(members, m)
	}
	return members
}

// pathsByEncodingJSON lists every path in order, and adds to reachable the values that no later
// equal key hides.
func pathsByEncodingJSON(t *testing.T, object, prefix string, reachable map[string][]found) (paths []found) {
	members := membersByEncodingJSON(t, object)
	last := map[string]int{}
	for i, m := range members {
		last[m.name] = i
	}
	for i, m := range members {
		into := reachable
		if last[m.name] != i {
			into = map[string][]found{}
		}
		m.name = prefix + m.name
		into[m.name] = append(into[m.name], m)
		paths = append(paths, found{name: m.name, kind: m.kind})
		if m.kind == schema.JSON && m.text[0] == '{' {
			paths = append(paths, pathsByEncodingJSON(t, m.text, m.name+".", into)...)
		}
	}
	return paths
}

func requireAgreesWithEncodingJSON(t *testing.T, w *Walker, text []byte) {
	var members, paths []found
	isObject := json.Valid(text) && bytes.TrimSpace(text)[0] == '{'
	require.Equal(t, isObject, w.Members(text, func(key []byte, v Value) { members = append(members, keep(string(key), v)) }), "%q", text)
	require.Equal(t, isObject, w.Paths(text, func(path []byte, kind schema.Kind) { paths = append(paths, found{name: string(path), kind: kind}) }))
	if !isObject {
		_, ok := w.Lookup(text, "a")
		require.False(t, ok || members != nil || paths != nil, "%q", text)
		return
	}
	require.Equal(t, membersByEncodingJSON(t, string(text)), members, "%q", text)
	if len(text) > maxParentPath || bytes.Count(text, []byte("{")) > maxPathKeys {
		return // the oracle knows nothing of these bounds
	}
	reachable := map[string][]found{}
	require.Equal(t, pathsByEncodingJSON(t, string(text), "", reachable), paths, "%q", text)
	for _, path := range append(paths, found{name: "a"}, found{name: "a.b"}, found{name: "."}) {
		v, ok := w.Lookup(text, path.name)
		require.Equal(t, reachable[path.name] != nil, ok, "%q in %q", path.name, text)
		if ok {
			require.Contains(t, reachable[path.name], keep(path.name, v), "%q", text)
		}
	}
}

var (
	oddScalars = []string{
		`0`, `-0`, `42`, `-1.5`, `1e3`, `2E-2`, `1e999`, `9007199254740993`, `9223372036854775807`, `9223372036854775808`,
		`-9223372036854775808`, `-9223372036854775809`, `123456789012345678901234567890`, `true`, `false`, `null`,
		`""`, `"0"`, `"text that is longer than a word"`, `"語 é"`, `"\"\\\/\b\f\n\r\t"`, `"\u00e9\u0000"`, `"\ud83d\ude00"`,
		`"\ud83d"`, `"\ud83d\u0041"`, `"\ude00\ud83d\ude00"`, `"\ud83d\n"`, "\"\xff\xc3\"",
	}
	oddKeys = []string{`"a"`, `"a"`, `"b"`, `"a.b"`, `"a_b"`, `"b.a"`, `""`, `"."`, `"\u0061"`, `"q\"\\"`, `"語"`, "\"\xff\""}
	notJSON = []string{
		``, ` `, `[1]`, `"a"`, `1`, `{`, `{a:1}`, `{'a':1}`, `{"a"}`, `{"a":}`, `{"a":1,}`, `{,}`, `{"a":1}}`, `{"a":1} trailing`, `{"a":1}{"b":2}`,
		`{"a":01}`, `{"a":1.}`, `{"a":.5}`, `{"a":+1}`, `{"a":-}`, `{"a":1e}`, `{"a":NaN}`, `{"a":tru}`, `{"a":True}`, `{"a":"\x"}`, `{"a":"\u12g4"}`,
		"{\"a\":\"line\nbreak\"}", `{"a":[1,]}`, `{"a":[1}}`, `{"a":[{"b"}]}`, `{"a":[{"b":1,2}]}`, "\ufeff{}", "{}\x00", `{user=bob, id=7}`,
	}
)

func randomJSON(rng *rand.Rand, depth int, object bool) string {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	space := func() string { return pick("", "", "", " ", "\r\n\t") }
	if !object && (depth == 0 || rng.IntN(2) == 0) {
		return space() + pick(oddScalars...) + space()
	}
	object = object || rng.IntN(3) > 0
	parts := make([]string, rng.IntN(5))
	for i := range parts {
		if parts[i] = randomJSON(rng, depth-1, false); object {
			parts[i] = space() + pick(oddKeys...) + space() + ":" + parts[i]
		}
	}
	if object {
		return space() + "{" + strings.Join(parts, ",") + space() + "}" + space()
	}
	return "[" + strings.Join(parts, ",") + space() + "]"
}

func TestWalkerAgreesWithEncodingJSON(t *testing.T) {
	var w Walker
	for _, text := range notJSON {
		requireAgreesWithEncodingJSON(t, &w, []byte(text))
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := []byte(randomJSON(rng, 3, true))
		requireAgreesWithEncodingJSON(t, &w, text)
		requireAgreesWithEncodingJSON(t, &w, text[:rng.IntN(len(text))])
		const syntax = `{}[]":,\ 0e.-u`
		text[rng.IntN(len(text))] = syntax[rng.IntN(len(syntax))]
		requireAgreesWithEncodingJSON(t, &w, text)
	}
}

func FuzzWalker(f *testing.F) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		f.Add([]byte(randomJSON(rng, 2, true)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if len(text) < 10_000 { // encoding/json refuses to nest deeper
			requireAgreesWithEncodingJSON(t, new(Walker), text)
		}
	})
}

func TestWhichValueAPathMeans(t *testing.T) {
	for _, tc := range []struct{ text, path string }{
		{`{"a":0,"a":1}`, "a"},
		{`{"a.b":1,"a":{"b":0},"a_b":0}`, "a.b"},
		{`{"a":{"b":0},"a.b":1}`, "a.b"},
		{`{"a":{"b.c":0},"a.b":{"c":1}}`, "a.b.c"},
		{`{"a":{"b":{"c":1}},"a.b":{"d":0}}`, "a.b.c"},
		{`{"userId":0,"userid":1,"UserID":0}`, "userid"},
		{`{"":{"":1}}`, "."},
	} {
		v, ok := new(Walker).Lookup([]byte(tc.text), tc.path)
		require.True(t, ok, tc.text)
		require.Equal(t, Value{Kind: schema.Int, Word: 1}, v, tc.text)
	}
}

func TestPathsStayInProportionToTheText(t *testing.T) {
	var w Walker
	pathsOf := func(text string) (paths []string) {
		require.True(t, w.Paths([]byte(text), func(path []byte, _ schema.Kind) { paths = append(paths, string(path)) }))
		return paths
	}
	const depth = 1_000_000
	deep := strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth)
	paths := pathsOf(deep)
	require.Len(t, paths, maxPathKeys)
	v, ok := w.Lookup([]byte(deep), paths[maxPathKeys-1])
	require.True(t, ok)
	require.Equal(t, schema.JSON, v.Kind)
	_, ok = w.Lookup([]byte(deep), paths[maxPathKeys-1]+".a")
	require.False(t, ok, "what is not listed is not found")

	long := strings.Repeat("k", maxParentPath)
	require.Equal(t, []string{long, "next"}, pathsOf(fmt.Sprintf(`{%q:{"a":1,"b":2},"next":[{"c":3}]}`, long)))
}

var containerLine = []byte(`{"time":"2027-01-04T14:42:28.123456Z","level":"info","msg":"request completed","caller":"server/http.go:214",` +
	`"http":{"method":"GET","path":"/api/v1/cart/items","status":200},"duration_ms":12.75,"user_id":"user-184467","tags":["a","b"]}`)

func TestAWarmWalkerAllocatesNothing(t *testing.T) {
	var w Walker
	require.Zero(t, testing.AllocsPerRun(10, func() {
		w.Paths(containerLine, func([]byte, schema.Kind) {})
		w.Members(containerLine, func([]byte, Value) {})
		w.Lookup(containerLine, "http.status")
	}))
}

func BenchmarkLookup(b *testing.B) {
	var w Walker
	for _, path := range []string{"http.status", "order_id"} {
		b.Run(path, func(b *testing.B) {
			b.SetBytes(int64(len(containerLine)))
			for b.Loop() {
				w.Lookup(containerLine, path)
			}
		})
	}
}

func BenchmarkPaths(b *testing.B) {
	var w Walker
	b.SetBytes(int64(len(containerLine)))
	for b.Loop() {
		w.Paths(containerLine, func([]byte, schema.Kind) {})
	}
}
