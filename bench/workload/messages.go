package workload

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	nouns = strings.Fields(`orders items baskets accounts tokens shards leases replicas snapshots partitions queues
		batches invoices parcels offers images sockets certificates workers segments quotas locks topics tenants`)
	adjectives = strings.Fields(`ready pending stale active draining degraded expired locked orphaned healthy throttled unknown`)
	verbs      = strings.Fields(`loaded refreshed evicted committed rejected scheduled compacted retried verified dropped published renewed`)
	templates  = []string{
		"VERB 120 NOUN in 35 ms", "VERB NOUN for peer 10.20.1.17:48211", "NOUN 48213 is ADJECTIVE, checking again in 5 s",
		"Connection from 10.20.2.144 port 51873 closed while NOUN were ADJECTIVE", "Cache of NOUN VERB: hits=9120 misses=48",
		"VERB ADJECTIVE NOUN from /var/lib/shop/NOUN/part-00417.db", "Timed out after 3000 ms waiting for ADJECTIVE NOUN",
		"Job job_1718203344_0042 VERB 7 of 16 NOUN", "All NOUN are ADJECTIVE", "Leader changed to node 3 in term 1207; NOUN VERB",
	}
)

// readCorpora gives several programs' messages: each Loghub system's, or made-up ones.
func readCorpora(seed uint64, loghub string) ([][]string, error) {
	if loghub == "" {
		return madeUpCorpora(newDice(seed, 1)), nil
	}
	paths, err := filepath.Glob(filepath.Join(loghub, "*", "*_structured.csv"))
	if err != nil || len(paths) == 0 {
		return nil, fmt.Errorf("%s has no Loghub files of the form SYSTEM/NAME_structured.csv", loghub)
	}
	corpora := make([][]string, len(paths))
	for i, path := range paths {
		if corpora[i], err = readContents(path); err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
	}
	return corpora, nil
}

func readContents(path string) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	lines, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(lines) < 2 || !slices.Contains(lines[0], "Content") {
		return nil, fmt.Errorf("it has no Content column, or no lines")
	}
	content := slices.Index(lines[0], "Content")
	var messages []string
	for _, line := range lines[1:] {
		if line[content] != "" {
			messages = append(messages, line[content])
		}
	}
	return messages, nil
}

func madeUpCorpora(d dice) [][]string {
	corpora := make([][]string, 8)
	for i := range corpora {
		for range 400 {
			words := strings.NewReplacer("VERB", skewed(d, verbs), "NOUN", skewed(d, nouns), "ADJECTIVE", skewed(d, adjectives))
			corpora[i] = append(corpora[i], words.Replace(skewed(d, templates)))
		}
	}
	return corpora
}

// withNewNumbers keeps a message's words and redraws its numbers, so that lines seldom repeat:
// the last digits of every long number, and now and then a short one.
func withNewNumbers(d dice, message string) string {
	const longNumber, redrawn = 4, 6
	text := []byte(message)
	for start := 0; start < len(text); start++ {
		end := start
		for end < len(text) && '0' <= text[end] && text[end] <= '9' {
			end++
		}
		if end-start >= longNumber || end > start && d.chance(0.2) {
			for i := max(min(start+1, end-1), end-redrawn); i < end; i++ {
				text[i] = '0' + byte(d.IntN(10))
			}
		}
		start = end
	}
	return string(text)
}

var exceptions = []string{
	"java.net.SocketTimeoutException: Read timed out", "java.lang.IllegalStateException: Pool is exhausted",
	"java.sql.SQLTransientConnectionException: Connection is not available", "java.lang.NullPointerException",
}

// stackTrace gives one of a few dozen traces for each service, as a program has few ways to fail.
func (s *service) stackTrace(d dice) string {
	site := newDice(uint64(len(s.name))<<8|uint64(s.name[0]), uint64(d.IntN(30)))
	var text strings.Builder
	fmt.Fprintf(&text, "%s (attempt %d, after %d ms)", pick(site, exceptions), 1+d.IntN(5), d.IntN(30_000))
	for range 8 + site.IntN(16) {
		class := pick(site, nouns)
		class = strings.ToUpper(class[:1]) + class[1:] + pick(site, []string{"Handler", "Repository", "Client", "Filter"})
		fmt.Fprintf(&text, "\n\tat com.example.%s.%s.%s(%s.java:%d)", s.name, class, pick(site, verbs), class, 20+site.IntN(600))
	}
	return text.String()
}
