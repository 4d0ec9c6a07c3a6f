// Package execution is what the bindings of the execution world call.
package execution

import (
	"saltern/salt/export"
	types "saltern/salt/internal/wit/salt_module_types"
)

var Functions export.Table

func Describe() []types.Signature { return Functions.Describe() }

func Call(name string, arguments types.Arguments) export.Result[types.Reply] {
	return Functions.Call(name, arguments)
}
