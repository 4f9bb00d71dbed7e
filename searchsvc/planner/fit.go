package planner

import (
	"regexp"
	"slices"
	"strings"

	"github.com/openwit/openwit/searchsvc/planner/signature"
)

// fit converts a call's arguments to what its function takes, and gives the shape of its result.
func (p *planner) fit(c *invocation) shape {
	args := c.positional()
	if result, ok := p.fitGeneric(c.name, args); ok {
		return result
	}
	p.fitJSON(c)
	p.fitUntyped(c.name, args)

	drifts := false
	if slices.ContainsFunc(args, func(t *term) bool { return t.loose() }) {
		overloads := c.function.Matching(mapped(args, (*term).firmClass))
		for i, arg := range args {
			if arg.loose() {
				args[i] = p.fitLoose(arg, args[0].member(), mapped(overloads, func(o signature.Overload) signature.Class { return o.Parameter(i) }))
				drifts = drifts || args[i].class.IsNumber()
			}
		}
	}
	p.fitMembers(c)
	if slices.ContainsFunc(args, func(t *term) bool { return t.class == signature.Nanos }) {
		for i, arg := range args {
			if arg.class == signature.Zoned {
				args[i] = p.asMicros(arg)
			}
		}
	}
	best, found := c.function.Best(mapped(args, func(t *term) signature.Class { return t.class }))
	if !found {
		return of(signature.Any)
	}
	for i, arg := range args {
		switch parameter := best.Parameter(i); {
		case parameter == signature.Timestamp && arg.class == signature.Nanos:
			args[i] = p.asMicros(arg)
		case parameter == signature.Zoned && arg.class == signature.Nanos:
			args[i] = p.sql(of(parameter), "CAST("+hole+" AS TIMESTAMPTZ)", p.asMicros(arg))
		case parameter == signature.Timestamp && arg.class == signature.Quoted:
			if _, ok := arg.moment(); ok {
				args[i] = p.asMicros(arg)
			}
		}
	}
	if result, ok := listResult(c.name, args); ok {
		return result
	}
	if drifts && best.Result.IsNumber() {
		return computedNumber(best.Result)
	}
	return of(best.Result)
}

// fitMembers reads a list of an attribute's values as numbers where numbers are looked for in it.
func (p *planner) fitMembers(c *invocation) {
	args := c.positional()
	if len(args) != 2 {
		return
	}
	for i, other := range [...]*term{args[1], args[0]} {
		sought := other.member().class.IsNumber() || i == 0 && other.class.IsNumber() && c.function.Takes(1, signature.Any)
		if sought && c.function.Takes(i, signature.List) && c.name != "list_select" && c.name != "list_resize" {
			args[i] = p.asNumbers(args[i])
		}
	}
}

// asNumbers converts the members of a list of an attribute's values. Any other term stays as it is.
func (p *planner) asNumbers(list *term) *term {
	member := list.member()
	if !member.loose() || member.class.IsNumber() {
		return list
	}
	number := p.asNumber(p.add(term{form: "x", shape: member, traits: varies}))
	return p.sql(number.list(), "list_transform("+hole+", lambda x: "+hole+")", list, number)
}

// fitLoose converts an attribute to one of the classes that a function takes in its place. sought
// is the shape of the members of the call's first argument, if that is a list.
func (p *planner) fitLoose(t *term, sought shape, taken []signature.Class) *term {
	takes := func(class signature.Class) bool { return slices.Contains(taken, class) }
	switch {
	case takes(signature.JSON):
		return p.convert(t, signature.JSON)
	case t.mixed() && takes(signature.Float):
		return p.asNumber(t)
	case takes(t.class):
		return t
	}
	for _, class := range [...]signature.Class{
		signature.Float, signature.Text, signature.Int, signature.Any, signature.Bool,
		signature.Nanos, signature.Timestamp, signature.Zoned, signature.Date, signature.Interval, signature.List,
	} {
		switch {
		case !takes(class):
		case class == signature.Any:
			return p.like(t, sought.class)
		default:
			return p.convert(t, class)
		}
	}
	return t
}

// fitGeneric is fit for the functions that give back one of their arguments, or a list of them.
func (p *planner) fitGeneric(name string, args []*term) (shape, bool) {
	if len(args) == 0 {
		return shape{}, false
	}
	switch name {
	case "nullif":
		return p.unify(args), true
	case "greatest", "least":
		if slices.ContainsFunc(args, func(t *term) bool { return t.hasNumbers() }) {
			for i, arg := range args {
				args[i] = p.convert(arg, signature.Float)
			}
		}
		return p.unify(args), true
	case "lag", "lead":
		if len(args) != 3 {
			return args[0].settled(), true
		}
		values := []*term{args[0], args[2]}
		result := p.unify(values)
		args[0], args[2] = values[0], values[1]
		return result, true
	case "any_value", "arbitrary", "first", "last", "mode", "first_value", "last_value", "nth_value", "fill":
		return args[0].settled(), true
	case "list", "array_agg", "approx_top_k":
		return args[0].list(), true
	case "min", "max":
		args[0] = p.asOrdered(args[0])
		if len(args) > 1 {
			return args[0].list(), true
		}
		if args[0].hasNumbers() {
			return computedNumber(args[0].class), true
		}
		return args[0].settled(), true
	case "median":
		if args[0].class == signature.Nanos {
			return args[0].shape, true
		}
	case "count", "approx_count_distinct":
		return of(signature.Int), true
	}
	if picksByKey(name) && len(args) > 1 {
		if args[1] = p.asOrdered(args[1]); args[1].class == signature.Nanos {
			// DuckDB would round them to microseconds.
			args[1] = p.call("epoch_ns", args[1])
		}
		if len(args) > 2 {
			return args[0].list(), true
		}
		return args[0].settled(), true
	}
	return shape{}, false
}

// picksByKey reports whether an aggregate gives its first argument from the row that its second picks.
func picksByKey(name string) bool {
	return strings.HasPrefix(name, "arg") || name == "max_by" || name == "min_by"
}

var placeholders = map[string]*regexp.Regexp{"printf": regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`), "format": regexp.MustCompile(`\{\{|\{(:[^}]*)?\}`)}

var numericListFunctions = []string{
	"list_sum", "list_avg", "list_product", "list_mad", "list_median", "list_sem", "list_skewness", "list_kurtosis",
	"list_kurtosis_pop", "list_stddev_pop", "list_stddev_samp", "list_var_pop", "list_var_samp",
}

// fitUntyped converts arguments that a function declares to be of any type, and is then choosy about.
func (p *planner) fitUntyped(name string, args []*term) {
	if len(args) == 0 {
		return
	}
	extreme := (name == "list_min" || name == "list_max") && args[0].member().maySpellNumbers()
	if extreme || slices.Contains(numericListFunctions, name) {
		args[0] = p.asNumbers(args[0])
	}
	format, known := args[0].text()
	if !known || placeholders[name] == nil {
		return
	}
	escapes := func(placeholder string) bool { return placeholder == "%%" || placeholder == "{{" }
	found := slices.DeleteFunc(placeholders[name].FindAllString(format, -1), escapes)
	for i, placeholder := range found[:min(len(found), len(args)-1)] {
		verb := strings.TrimSuffix(placeholder, "}")
		switch last := verb[len(verb)-1:]; {
		case !args[i+1].loose():
		case strings.ContainsAny(last, "dixXob,"):
			args[i+1] = p.sql(of(signature.Int), hole, p.convert(args[i+1], signature.Int))
		case strings.ContainsAny(last, "feEgG"):
			args[i+1] = p.sql(of(signature.Float), "CAST("+hole+" AS DOUBLE)", p.asNumber(args[i+1]))
		default:
			args[i+1] = p.asText(args[i+1])
		}
	}
}

// listResult follows the members of lists through the functions that keep, make or pick them.
func listResult(name string, args []*term) (shape, bool) {
	if len(args) == 0 {
		return shape{}, false
	}
	switch strings.TrimPrefix(strings.TrimPrefix(name, "list_"), "array_") {
	case "unnest", "extract", "element", "first", "last":
		return args[0].member(), true
	case "sort", "reverse_sort", "distinct", "filter", "where", "select":
		return args[0].shape, args[0].class == signature.List
	case "transform", "apply":
		if last := args[len(args)-1]; last.class == signature.Lambda {
			return last.args[0].list(), true
		}
	case "string_split", "str_split", "split", "string_to_array", "regexp_split_to_array", "regexp_extract_all", "json_keys":
		return of(signature.Text).list(), true
	case "range", "generate_series":
		return of(seriesClass(args)).list(), true
	}
	return shape{}, false
}

func seriesClass(args []*term) signature.Class {
	switch {
	case len(args) < 3 || args[2].class == signature.Int:
		return signature.Int
	case args[0].class == signature.Zoned || args[1].class == signature.Zoned:
		return signature.Zoned
	case isTime(args[0].class):
		return signature.Timestamp
	}
	return signature.Any
}
