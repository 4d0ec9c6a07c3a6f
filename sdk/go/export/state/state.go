// Package state is what the bindings of the state world call.
package state

import (
	"errors"

	"saltern/salt"
	"saltern/salt/export"
	"saltern/salt/internal/wire"
	types "saltern/salt/internal/wit/salt_module_types"
)

var Functions export.Table

func Describe() []types.Signature { return Functions.Describe() }

func Apply(name, arguments string) export.Result[types.Outcome] {
	return export.Invoke(Functions, name, types.Arguments{Positional: "[]", Keywords: arguments}, lower)
}

func lower(answer any) (lowered types.Outcome, err error) {
	outcome := answer.(salt.Outcome)
	if outcome.Verdict > salt.Pending {
		return lowered, errors.New("there is no such salt.Verdict")
	}
	lowered.Verdict, lowered.Comment = types.Verdict(outcome.Verdict), export.Text(outcome.Comment)
	if lowered.Changes, err = wire.Encode(outcome.Changes); err == nil {
		lowered.Extra, err = wire.Encode(outcome.Extra)
	}
	return lowered, err
}
