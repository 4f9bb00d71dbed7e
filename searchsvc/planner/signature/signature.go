// Package signature lists the functions that a query may call, with the coarse types of their
// arguments and results. The planner reads an attribute as whatever the function around it takes.
package signature

import (
	_ "embed" // for the lists
	"maps"
	"slices"
	"strings"
	"sync"
)

// Class is a family of SQL types. Its value is its letter in the lists.
type Class byte

// The classes.
const (
	// Any is a parameter that takes every type, or a value whose type the planner does not know.
	Any       Class = 'a'
	Null      Class = '0'
	Text      Class = 's'
	JSON      Class = 'j'
	Int       Class = 'i'
	Float     Class = 'f' // decimals too
	Bool      Class = 'b'
	Nanos     Class = 'n' // TIMESTAMP_NS
	Timestamp Class = 't'
	Zoned     Class = 'z' // TIMESTAMPTZ
	Date      Class = 'd'
	Interval  Class = 'v'
	List      Class = 'l'
	Lambda    Class = 'm'
	Other     Class = 'x'
	// Quoted is a string constant, which DuckDB reads as whatever type is wanted.
	Quoted Class = 'q'
)

// IsNumber reports whether the class is Int or Float.
func (c Class) IsNumber() bool { return c == Int || c == Float }

// IsInstant reports whether the class is one of the timestamps.
func (c Class) IsInstant() bool { return c == Nanos || c == Timestamp || c == Zoned }

// Overload is one form of a function.
type Overload struct {
	parameters string
	// variadic says that the last parameter may be left out or repeated.
	variadic bool
	Result   Class
}

// Parameter is the class of the argument at a position.
func (o Overload) Parameter(position int) Class {
	return Class(o.parameters[min(position, len(o.parameters)-1)])
}

// Function is a function or an operator.
type Function struct {
	Aggregate bool
	// Volatile functions give another result at every call.
	Volatile  bool
	overloads []Overload
}

// Each line of a list is a name, a kind and the overloads, written as "parameters:result" with a *
// after a parameter that repeats. builtin.txt is made from DuckDB's catalog by the planner's tests
// (go test -run Signatures -update). amended.txt adds what that catalog does not say, and wins.
var (
	//go:embed builtin.txt
	builtin string
	//go:embed amended.txt
	amended string
)

var functions = sync.OnceValue(func() map[string]*Function {
	all := map[string]*Function{}
	for line := range strings.Lines(builtin + amended) {
		fields := strings.Fields(line)
		function := &Function{Aggregate: fields[1] == "aggregate", Volatile: fields[1] == "volatile"}
		for _, field := range fields[2:] {
			parameters, result, _ := strings.Cut(field, ":")
			parameters, variadic := strings.CutSuffix(parameters, "*")
			function.overloads = append(function.overloads, Overload{parameters: parameters, variadic: variadic, Result: Class(result[0])})
		}
		all[fields[0]] = function
	}
	return all
})

// Lookup finds a function by its lower-case name. It is nil for one that queries may not call.
func Lookup(name string) *Function { return functions()[name] }

// Names lists the functions.
func Names() []string { return slices.Collect(maps.Keys(functions())) }

// Takes reports whether some overload has a parameter of the class at a position.
func (f *Function) Takes(position int, class Class) bool {
	return slices.ContainsFunc(f.overloads, func(o Overload) bool {
		return position < len(o.parameters) && o.Parameter(position) == class
	})
}

// Matching lists the overloads that can take the arguments.
func (f *Function) Matching(arguments []Class) []Overload {
	var matching []Overload
	for _, overload := range f.overloads {
		if _, fits := overload.cost(arguments); fits {
			matching = append(matching, overload)
		}
	}
	return matching
}

// Best is the overload that needs the least conversion. Where several tie and their results
// differ, its Result is Any, or Float if all are numbers.
func (f *Function) Best(arguments []Class) (best Overload, found bool) {
	least := 0
	for _, overload := range f.overloads {
		switch cost, fits := overload.cost(arguments); {
		case !fits:
		case !found || cost < least:
			best, least, found = overload, cost, true
		case cost > least || overload.Result == best.Result:
		case overload.Result.IsNumber() && best.Result.IsNumber():
			best.Result = Float
		default:
			best.Result = Any
		}
	}
	return best, found
}

func (o Overload) cost(arguments []Class) (total int, fits bool) {
	if len(arguments) != len(o.parameters) && (!o.variadic || len(arguments) < len(o.parameters)-1) {
		return 0, false
	}
	for i, argument := range arguments {
		switch parameter := o.Parameter(i); {
		case argument == Any || argument == Null:
		case argument == parameter, argument == Quoted && parameter == Text:
		case argument == Int && parameter == Float, argument == JSON && parameter == Text,
			(argument == Nanos || argument == Date) && parameter == Timestamp:
			total++
		case parameter == Any, argument == Text && parameter == JSON, argument == Quoted && parameter == Timestamp,
			(argument.IsInstant() || argument == Date) && parameter == Zoned:
			total += 2
		case argument == Quoted:
			total += 3
		default:
			return 0, false
		}
	}
	return total, true
}
