package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/openwit/openwit/bench/question"
	"github.com/openwit/openwit/internal/jsontext"
)

// allGroups is more than any question has, but for those with a limit.
const allGroups = 10_000

func jsonText(text string) string { return string(jsontext.AppendString(nil, text)) }

func searchBody(q *question.Question) string {
	filters := []string{fmt.Sprintf(`{"range":{"timestamp":{"gte":%q,"lt":%q}}}`, q.From.Format(time.RFC3339), q.To.Format(time.RFC3339))}
	for _, c := range q.Where {
		filters = append(filters, searchFilter(c))
	}
	body := `{"query":{"bool":{"filter":[` + strings.Join(filters, ",") + `]}},`
	switch by := "timestamp"; {
	case len(q.Measures) > 0:
		onlyCounts := len(q.By) == 0 && q.Bucket == 0 && q.Measures[0].Function == question.Count
		return body + fmt.Sprintf(`"size":0,"track_total_hits":%t,"aggs":%s}`, onlyCounts, aggregations(q))
	case q.Limit == 0:
		return body + `"size":1000,"track_total_hits":false}`
	default:
		if q.Greatest.Name != "" {
			by = q.Greatest.Name
		}
		return body + fmt.Sprintf(`"size":%d,"track_total_hits":false,"sort":[{%q:"desc"}]}`, q.Limit, by)
	}
}

func searchFilter(c question.Condition) string {
	field := plainName(c.Field.Name)
	phrase := fmt.Sprintf(`{"match_phrase":{%q:%s}}`, field, jsonText(c.Text))
	return [...]string{
		question.Equals:        fmt.Sprintf(`{"term":{%q:%s}}`, field, jsonText(c.Text)),
		question.AtLeast:       fmt.Sprintf(`{"range":{%q:{"gte":%v}}}`, field, c.Number),
		question.Exists:        fmt.Sprintf(`{"exists":{"field":%q}}`, field),
		question.HasWords:      phrase,
		question.LacksWords:    `{"bool":{"must_not":` + phrase + `}}`,
		question.Contains:      fmt.Sprintf(`{"wildcard":{%q:%s}}`, field+".wild", jsonText("*"+c.Text+"*")),
		question.MatchesRegexp: fmt.Sprintf(`{"regexp":{%q:%s}}`, field+".wild", jsonText(".*"+c.Text+".*")),
	}[c.Test]
}

// aggregations nests the measures inside the keys, and those inside the time buckets.
func aggregations(q *question.Question) string {
	var measures []string
	for i, measure := range q.Measures {
		if measure.Function != question.Count {
			format := [...]string{
				question.Average: `%q:{"avg":{"field":%q}}`, question.Distinct: `%q:{"cardinality":{"field":%q}}`,
				question.P99: `%q:{"percentiles":{"field":%q,"percents":[99],"hdr":{"number_of_significant_value_digits":2}}}`,
			}[measure.Function]
			measures = append(measures, fmt.Sprintf(format, measureName(i), plainName(measure.Of.Name)))
		}
	}
	nested := "{" + strings.Join(measures, ",") + "}"
	for i := len(q.By) - 1; i >= 0; i-- {
		size := allGroups
		if q.Limit > 0 {
			size = q.Limit
		}
		nested = fmt.Sprintf(`{%q:{"terms":{"field":%q,"size":%d},"aggs":%s}}`, keyName(i), plainName(q.By[i].Name), size, nested)
	}
	if q.Bucket > 0 {
		nested = fmt.Sprintf(`{%q:{"date_histogram":{"field":"timestamp","fixed_interval":"%ds","min_doc_count":1},"aggs":%s}}`,
			bucketName, q.Bucket/time.Second, nested)
	}
	return nested
}

type searchResult struct {
	Hits struct {
		Total struct{ Value int64 }
		Hits  []struct {
			Source replyRow `json:"_source"`
		}
	}
	Aggregations replyRow
}

func (r *searchResult) rows(q *question.Question) ([]replyRow, error) {
	var rows []replyRow
	for _, hit := range r.Hits.Hits {
		rows = append(rows, hit.Source)
	}
	if len(q.Measures) == 0 {
		return rows, nil
	}
	var levels []string
	if q.Bucket > 0 {
		levels = append(levels, bucketName)
	}
	for i := range q.By {
		levels = append(levels, keyName(i))
	}
	root := replyRow{"doc_count": strconv.AppendInt(nil, r.Hits.Total.Value, 10)}
	maps.Copy(root, r.Aggregations)
	return appendGroups(rows, q, root, levels, replyRow{})
}

// appendGroups flattens the buckets under a node, whose own keys so far are in row.
func appendGroups(rows []replyRow, q *question.Question, node replyRow, levels []string, row replyRow) ([]replyRow, error) {
	if len(levels) == 0 {
		row = maps.Clone(row)
		for i, measure := range q.Measures {
			result := struct {
				Value  json.RawMessage
				Values map[string]json.RawMessage
			}{Value: node["doc_count"]}
			if measure.Function != question.Count {
				result.Value = nil
				if err := json.Unmarshal(node[measureName(i)], &result); err != nil {
					return nil, err
				}
			}
			if row[measureName(i)] = result.Value; measure.Function == question.P99 {
				row[measureName(i)] = result.Values["99.0"]
			}
		}
		return append(rows, row), nil
	}
	var level struct{ Buckets []replyRow }
	err := json.Unmarshal(node[levels[0]], &level)
	for _, bucket := range level.Buckets {
		if row[levels[0]] = bucket["key"]; levels[0] == bucketName {
			row[bucketName] = bucket["key_as_string"]
		}
		if err == nil {
			rows, err = appendGroups(rows, q, bucket, levels[1:], row)
		}
	}
	return rows, err
}
