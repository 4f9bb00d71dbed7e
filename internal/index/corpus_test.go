package index

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

func uuid(r *rand.Rand) string {
	id := randomText(r, hexadecimal, 32)
	return id[:8] + "-" + id[8:12] + "-" + id[12:16] + "-" + id[16:20] + "-" + id[20:]
}

func plainLine(r *rand.Rand) string {
	address := fmt.Sprintf("10.%d.%d.%d", r.IntN(4), r.IntN(256), r.IntN(256))
	switch r.IntN(8) {
	case 0:
		return fmt.Sprintf("Received block blk_%d of size %d from /%s", r.Int64()-1<<62, r.IntN(1e8), address)
	case 1:
		return fmt.Sprintf("Failed password for %s from %s port %d ssh2", pick(r, "root", "admin", "guest"), address, r.IntN(65536))
	case 2:
		return fmt.Sprintf("[instance: %s] Took %.2f seconds to spawn the instance", uuid(r), 30*r.Float64())
	case 3:
		return fmt.Sprintf("%s /api/v2/%s completed, status=%d in %dms", pick(r, "GET", "POST"), pick(r, "orders", "carts", "users"), pick(r, 200, 404, 503), r.IntN(900))
	case 4:
		return fmt.Sprintf("user %d logged %s", r.IntN(1e5), pick(r, "in", "out"))
	case 5:
		return fmt.Sprintf("payment of order ORD%012d %s", r.IntN(1e6), pick(r, "accepted", "declined"))
	}
	return pick(r, "Connection reset by peer", "cache refreshed", "Timeout waiting for the pool", "health check passed")
}

func jsonLine(r *rand.Rand) string {
	choice := func(prefix string, n int) string { return prefix + randomText(seeded(r.IntN(n)), smallLetters, 5) }
	return fmt.Sprintf(`{"ts":%d,"level":%q,"route":%q,"region":%q,"plan":%q,"order_id":%q,"msg":%q}`,
		1767603600000+r.IntN(1e6), pick(r, "info", "warn", "error"), choice("/", 40), choice("eu-", 12), choice("", 20),
		"7"+randomText(r, hexadecimal, 15), choice("request handled by ", 30))
}

func stackTrace(r *rand.Rand) string {
	trace := pick(r, "java.lang.NullPointerException", "java.io.IOException: Broken pipe")
	for range 3 + r.IntN(10) {
		frame := seeded(r.IntN(200))
		class := "C" + randomText(frame, smallLetters, 7)
		trace += fmt.Sprintf("\n\tat com.shop.%s.%s(%s.java:%d)", class, randomText(frame, smallLetters, 6), class, r.IntN(900))
	}
	return trace
}

// routeLine has few words, in more combinations than a family may have.
func routeLine(r *rand.Rand) string {
	step := func() string { return "x" + randomText(seeded(r.IntN(20)), smallLetters, 5) }
	return fmt.Sprintf("GET /%s/%s/%d/%s.html 200", step(), step(), r.IntN(1e5), step())
}

// namedLine has a word that varies as an id does, but has no digit.
func namedLine(r *rand.Rand) string {
	return fmt.Sprintf("Invalid user %s from port %d", randomText(r, smallLetters, 4+r.IntN(8)), r.IntN(65536))
}

func freeText(r *rand.Rand) string {
	return strings.Join(fill(3+r.IntN(9), func(int) string { return randomText(r, smallLetters, 3+r.IntN(8)) }), pick(r, " ", " ", ", "))
}

var oddBits = []string{
	" ", " ", " ", ",", "=", "\n", "-", ".", ";", `"`, "{", "[", "m", "%", "\x00",
	"a", "B", "ab", "dead", "k", "K", "\u212a", "s", "ſ", "i", "I", "İ", "ı", "ß", "ẞ", "σ", "Σ", "ς", "é", "É", "e\u0301", "ǅ",
	"0", "1", "42", "2024", "12345678", "123456789012", "٣", "-cafe-", "a.", "/", "b(", ".1.2", ".30.1.2", "数", "据库", "カー", "한", "😀", "\ufffd",
	"\x1b", "\x1b[", "\x1b[31m", "\x1b[0;1m", "\x1b[=3h", "\x1b(B",
}

// oddLine is short and of few parts, so that their meetings are all tried.
func oddLine(r *rand.Rand) string {
	line := strings.Join(fill(r.IntN(9), func(int) string { return pick(r, oddBits...) }), "")
	if r.IntN(50) == 0 {
		line += pick(r, "\xff", "\xfe", "\xc3") + pick(r, oddBits...)
	}
	return line
}

// longLine has words across the 64-byte steps of the shaper, and at times is too long for a shape.
func longLine(r *rand.Rand) string {
	return strings.Join(fill(1+r.IntN(6), func(int) string {
		return randomText(r, pick(r, hexadecimal, decimal, "aB", "a1 "), pick(r, 1, 7, 8, 35, 36, 37, 63, 64, 65, 130, 1100))
	}), pick(r, " ", "-", ","))
}

// services draws rows as a sorted file has them: a stretch from each source in turn.
func services(r *rand.Rand, rowsEach int, sources ...func(*rand.Rand) string) []string {
	return fill(rowsEach*len(sources), func(row int) string { return sources[row/rowsEach](r) })
}
