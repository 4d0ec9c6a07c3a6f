// Package salt is the SDK for Saltern modules in Go: values, errors, outcomes, and the job that a
// module runs in. The packages below it reach the machine.
//
// Each exported function of a module's package is a Salt function. salt-extend reads its name,
// parameters and comments from the source.
package salt

import (
	"errors"
	"reflect"

	"saltern/salt/internal/host"
	"saltern/salt/internal/wire"
	types "saltern/salt/internal/wit/salt_module_types"
)

type (
	// Map is a mapping that keeps its order and takes any key: salt.Map{{"old", 1}, {80, "http"}}.
	// It has the methods Get, Lookup, Set and All.
	Map = wire.Map
	// BigInt is the decimal digits of an integer that int64 cannot hold.
	BigInt = wire.BigInt
	// Error is a failure with a Kind and a Message. Every host call fails with one.
	Error = host.Error
	// ErrorKind says what sort of thing went wrong: errors.Is(err, salt.NotFound).
	ErrorKind = host.ErrorKind
	// Reader is a file, a salt:// source or the body of an HTTP response. It is an io.ReadCloser,
	// and its Digest method hashes what is left.
	Reader = host.Reader
)

// The kinds of error.
const (
	NoSuchFunction   = ErrorKind(types.ErrorKindNoSuchFunction)
	InvalidArguments = ErrorKind(types.ErrorKindInvalidArguments)
	Denied           = ErrorKind(types.ErrorKindDenied)
	NotFound         = ErrorKind(types.ErrorKindNotFound)
	AlreadyExists    = ErrorKind(types.ErrorKindAlreadyExists)
	TimedOut         = ErrorKind(types.ErrorKindTimedOut)
	OtherFailure     = ErrorKind(types.ErrorKindFailed)
)

// Invalid is an error for which the caller's arguments are at fault.
func Invalid(message string) error {
	return &Error{Kind: InvalidArguments, Message: message}
}

// Extra, as a parameter's type, takes the keywords that no other parameter names.
type Extra Map

// Reply is a value with a return code, for a failure that still has something to show.
type Reply struct {
	Value   any
	Retcode int32
}

// Device is what a proxy, resource or cloud module connects to.
type Device struct {
	// What the device is targeted by, or a cloud provider's name.
	ID string
	// Its address, its credentials and whatever else the operator gave for it.
	Settings Map
}

// As converts a value, as an argument is converted for a parameter of type T.
func As[T any](value any) (T, error) {
	json, err := wire.Encode(value)
	if err != nil {
		return *new(T), err
	}
	return decode[T]("the value", json)
}

func decode[T any](subject, json string) (value T, err error) {
	converted, err := wire.Convert(wire.Decode(json), reflect.TypeFor[T]())
	if err != nil {
		return value, errors.New(subject + " " + err.Error())
	}
	reflect.ValueOf(&value).Elem().Set(converted)
	return value, nil
}
