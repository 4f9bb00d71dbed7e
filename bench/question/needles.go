package question

import (
	"errors"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/openwit/openwit/bench/workload"
)

const (
	// edge is the largest share of the time that a question leaves out at each end.
	edge = 0.1
	// sampledRequests is enough to meet nearly every message.
	sampledRequests = 300
)

// needles draws what to search for from a sample of the records that every question covers.
type needles struct {
	chance *rand.Rand
	rows   [len(workload.Signals)][]workload.Row
	// These hold only text that every store splits into words alike, the most frequent first.
	words, phrases, beforeNumbers []string
}

func pick[T any](chance *rand.Rand, choices []T) T { return choices[chance.IntN(len(choices))] }

func sampleNeedles(chance *rand.Rand, spools []*workload.Spool) (*needles, error) {
	n := &needles{chance: chance}
	for _, spool := range spools {
		first := int(edge*float64(spool.Requests())) + 1
		inner := max(spool.Requests()-2*first, 1)
		for _, i := range chance.Perm(inner)[:min(inner, sampledRequests)] {
			request, err := spool.Read(min(first+i, spool.Requests()-1), nil)
			if err != nil {
				return nil, err
			}
			rows, err := workload.Rows(spool.Signal, request)
			if err != nil {
				return nil, err
			}
			n.rows[spool.Signal] = append(n.rows[spool.Signal], rows...)
		}
	}
	n.countWords()
	if len(n.words) < 4 || len(n.phrases) < 4 || len(n.beforeNumbers) < 4 {
		return nil, errors.New("the logs have too few words to search for: ask for more logs")
	}
	return n, nil
}

// countWords keeps the words and phrases that are always spelled one way and never touch an
// underscore, since stores differ on case and on underscores.
func (n *needles) countWords() {
	words, phrases, beforeNumbers := map[string]int{}, map[string]int{}, map[string]int{}
	spellings, unclear := map[string]string{}, map[string]bool{}
	note := func(counts map[string]int, body string, start, end int) {
		text := body[start:end]
		plain := strings.Join(Words(text), " ")
		if spellings[plain] == "" {
			spellings[plain] = text
		}
		if spellings[plain] != text || strings.ToLower(text) != plain || strings.HasSuffix(body[:start], "_") || strings.HasPrefix(body[end:], "_") {
			unclear[plain] = true
		}
		counts[plain]++
	}
	for _, row := range n.rows[workload.Logs] {
		body, _ := textOf(row, Body)
		previous := -1
		for start, end := range wordBounds(body) {
			if !isNeedle(body[start:end]) {
				previous = -1
				continue
			}
			note(words, body, start, end)
			if previous >= 0 {
				note(phrases, body, previous, end)
			}
			if rest := body[end:]; len(rest) > 1 && rest[0] == ' ' && isDigit(rest[1]) {
				beforeNumbers[body[start:end]]++
			}
			previous = start
		}
	}
	ranked := func(counts map[string]int) []string {
		const leastSeen = 5
		texts := slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), func(text string) bool { return unclear[text] || counts[text] < leastSeen })
		slices.SortStableFunc(texts, func(a, b string) int { return counts[b] - counts[a] })
		return texts
	}
	n.words, n.phrases, n.beforeNumbers = ranked(words), ranked(phrases), ranked(beforeNumbers)
	for _, texts := range [][]string{n.words, n.phrases} {
		for i, plain := range texts {
			texts[i] = spellings[plain]
		}
	}
}

// isNeedle is true of a word of letters that a random hex id cannot spell.
func isNeedle(word string) bool {
	return len(word) >= 4 && !strings.ContainsAny(word, "0123456789") && strings.Trim(strings.ToLower(word), "abcdef") != ""
}

// like gives a condition that the field has the value of a random record that has one.
func (n *needles) like(signal workload.Signal, field Field) Condition {
	rows := n.rows[signal]
	start := n.chance.IntN(len(rows))
	for step := range rows {
		if text, found := textOf(rows[(start+step*workload.RequestRecords/10+step)%len(rows)], field); found {
			return equals(field, text)
		}
	}
	return equals(field, "absent")
}

func (n *needles) frequent(texts []string) string { return pick(n.chance, texts[:len(texts)/4]) }

func (n *needles) commonWord() string { return pick(n.chance, n.words[:min(len(n.words), 30)]) }

func (n *needles) rareWord() string { return pick(n.chance, n.words[len(n.words)/2:]) }

func (n *needles) phrase() string { return n.frequent(n.phrases) }

// substring begins and ends inside words.
func (n *needles) substring() string {
	phrase := n.frequent(n.phrases)
	return phrase[1 : len(phrase)-1]
}

func (n *needles) regexp() string {
	return regexp.QuoteMeta(n.frequent(n.beforeNumbers)) + " [0-9]*[" + pick(n.chance, []string{"1-3", "4-6", "7-9"}) + "][^0-9]"
}
