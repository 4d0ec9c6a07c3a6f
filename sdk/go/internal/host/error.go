// Package host holds what the SDK's packages share in talking to the host.
package host

import (
	"saltern/salt/internal/abi"
	types "saltern/salt/internal/wit/salt_module_types"
)

// ErrorKind says what sort of thing went wrong: errors.Is(err, salt.NotFound).
type ErrorKind uint8

// In the order of wit/types.wit.
var kindNames = [...]string{
	"no-such-function", "invalid-arguments", "denied", "not-found", "already-exists", "timed-out", "failed",
}

func (k ErrorKind) Error() string { return kindNames[k] }

// Error is a failure of a host call, or one that a function gives a kind.
type Error struct {
	Kind ErrorKind
	// Shown to the user: the cause, then perhaps a line that starts with "hint:".
	Message string
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Kind }

// Get gives a host call's result as Go does.
func Get[T any](result abi.Result[T, types.Error]) (T, error) {
	if result.Tag() == abi.ResultErr {
		return result.Ok(), &Error{ErrorKind(result.Err().Kind), result.Err().Message}
	}
	return result.Ok(), nil
}

// Check is [Get] for a call that gives nothing.
func Check(result abi.Result[abi.Unit, types.Error]) error {
	_, err := Get(result)
	return err
}
