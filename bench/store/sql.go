package store

import (
	"fmt"
	"strings"
	"time"

	"github.com/openwit/openwit/bench/question"
)

// dialect is what differs between two stores' SQL.
type dialect struct {
	field     func(question.Field) string
	time      func(time.Time) string
	bucket    func(time.Duration) string
	condition func(column string, c question.Condition) string
	// measures holds a format for each function but Count, which takes the column.
	measures map[question.Function]string
}

func (d dialect) sql(q *question.Question) string {
	conditions := []string{"timestamp >= " + d.time(q.From), "timestamp < " + d.time(q.To)}
	for _, c := range q.Where {
		conditions = append(conditions, d.condition(d.field(c.Field), c))
	}
	var outputs, groups []string
	if q.Bucket > 0 {
		outputs, groups = append(outputs, d.bucket(q.Bucket)+" AS "+bucketName), append(groups, bucketName)
	}
	for i, field := range q.By {
		outputs, groups = append(outputs, d.field(field)+" AS "+keyName(i)), append(groups, keyName(i))
	}
	for i, measure := range q.Measures {
		call := "count(*)"
		if measure.Function != question.Count {
			call = fmt.Sprintf(d.measures[measure.Function], d.field(measure.Of))
		}
		outputs = append(outputs, call+" AS "+measureName(i))
	}
	order := "timestamp DESC"
	switch {
	case len(outputs) > 0:
		order = strings.Join(append([]string{measureName(0) + " DESC"}, groups...), ", ")
	case q.Greatest.Name != "":
		outputs, order = []string{"*"}, d.field(q.Greatest)+" DESC"
	default:
		outputs = []string{"*"}
	}

	sql := fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(outputs, ", "), q.Signal, strings.Join(conditions, " AND "))
	if len(groups) > 0 {
		sql += " GROUP BY " + strings.Join(groups, ", ")
	}
	if q.Limit > 0 {
		sql += fmt.Sprintf(" ORDER BY %s LIMIT %d", order, q.Limit)
	}
	return sql
}

// sqlText quotes a needle. None has a backslash, which the dialects read differently.
func sqlText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
