package export

import (
	"errors"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"saltern/salt"
	"saltern/salt/internal/abi"
	"saltern/salt/internal/wire"
	types "saltern/salt/internal/wit/salt_module_types"
)

// Result is what an export gives the host.
type Result[T any] = abi.Result[T, types.Error]

// Call runs a function that answers with a value.
func (t Table) Call(name string, arguments types.Arguments) Result[types.Reply] {
	return Invoke(t, name, arguments, func(answer any) (types.Reply, error) {
		reply, isReply := answer.(salt.Reply)
		if !isReply {
			reply.Value = answer
		}
		json, err := wire.Encode(reply.Value)
		return types.Reply{Value: json, Retcode: reply.Retcode}, err
	})
}

// Invoke runs a function, and has lower put its answer in the host's form.
func Invoke[T any](table Table, name string, arguments types.Arguments, lower func(any) (T, error)) Result[T] {
	at := slices.IndexFunc(table, func(function Function) bool { return function.Name == name })
	if at < 0 {
		message := "there is no function '" + name + "'"
		return abi.Err[T](types.Error{Kind: types.ErrorKindNoSuchFunction, Message: message})
	}
	return Guard(func() (lowered T, err error) {
		answer, err := table[at].run(arguments)
		if err != nil {
			return lowered, err
		}
		return lower(answer)
	})
}

func (f Function) run(given types.Arguments) (answer any, err error) {
	arguments, err := f.bind(wire.Decode(given.Positional).([]any), wire.Decode(given.Keywords).(salt.Map))
	if err != nil {
		return nil, err
	}
	var results []reflect.Value
	if function := reflect.ValueOf(f.Go); function.Type().IsVariadic() {
		results = function.CallSlice(arguments)
	} else {
		results = function.Call(arguments)
	}
	for _, result := range results {
		if result.Type() == reflect.TypeFor[error]() {
			err, _ = result.Interface().(error)
		} else {
			answer = result.Interface()
		}
	}
	return answer, err
}

// Guard turns an error, or a panic with its traceback, into the host's error. The instance lives on.
func Guard[T any](work func() (T, error)) (result Result[T]) {
	defer func() {
		if cause := recover(); cause != nil {
			message := "panic: " + describePanic(cause) + traceback()
			result = abi.Err[T](types.Error{Kind: types.ErrorKindFailed, Message: Text(message)})
		}
	}()
	value, err := work()
	if err == nil {
		return abi.Ok[T, types.Error](value)
	}
	kind := salt.OtherFailure
	// The function exists, even if one that it called does not.
	if errors.As(err, &kind) && (kind == salt.NoSuchFunction || kind > salt.OtherFailure) {
		kind = salt.OtherFailure
	}
	return abi.Err[T](types.Error{Kind: types.ErrorKind(kind), Message: Text(err.Error())})
}

// Text makes a message fit for the host, which takes only UTF-8.
func Text(message string) string { return strings.ToValidUTF8(message, "\uFFFD") }

// Not through fmt, which would weigh on every module.
func describePanic(cause any) string {
	if printable, ok := cause.(interface{ String() string }); ok {
		return printable.String()
	}
	if text, err := salt.As[string](cause); err == nil {
		return text
	}
	if json, err := wire.Encode(cause); err == nil {
		return json
	}
	return "a " + reflect.TypeOf(cause).String()
}

// traceback lists the calls that led to a panic, without the runtime's and the SDK's.
func traceback() string {
	var lines strings.Builder
	var counters [64]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(1, counters[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		isOwn := func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) }
		isPlumbing := slices.ContainsFunc([]string{"runtime.", "reflect.", "saltern/salt.", "saltern/salt/"}, isOwn)
		if !isPlumbing && strings.HasSuffix(frame.File, ".go") {
			lines.WriteString("\n  at " + frame.Function + " (" + frame.File + ":" + strconv.Itoa(frame.Line) + ")")
		}
	}
	return lines.String()
}
