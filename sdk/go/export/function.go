// Package export calls a module's functions for the host. Only the program that cmd/register writes
// uses it.
package export

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"saltern/salt"
	"saltern/salt/internal/wire"
	types "saltern/salt/internal/wit/salt_module_types"
)

// Function is a Go function with what only its source says.
type Function struct {
	Name, Doc  string
	Go         any
	Parameters []Parameter
	// For an operation on a device: it only looks.
	IsQuery bool
}

type Parameter struct {
	Name, Doc string
	// Nil if the source gives none.
	Default any
}

// Table is the functions of one kind of module.
type Table []Function

// Describe is for sys.doc.
func (t Table) Describe() []types.Signature {
	signatures := make([]types.Signature, len(t))
	for at, function := range t {
		var named, extra []types.Parameter
		for index := range function.Parameters {
			if described := function.describe(index); described.Kind == types.ParameterKindExtra {
				extra = append(extra, described)
			} else {
				named = append(named, described)
			}
		}
		signatures[at] = types.Signature{Name: function.Name, Doc: function.Doc, Parameters: append(named, extra...)}
	}
	return signatures
}

func (f Function) describe(index int) types.Parameter {
	signature, parameter := reflect.TypeOf(f.Go), f.Parameters[index]
	of, kind, fallback := signature.In(index), types.ParameterKindOptional, "null"
	switch {
	case of == reflect.TypeFor[salt.Extra]():
		of, kind = reflect.TypeFor[any](), types.ParameterKindExtra
	case signature.IsVariadic() && index == signature.NumIn()-1:
		of, kind = of.Elem(), types.ParameterKindRest
	case parameter.Default != nil:
		// cmd/register lets only literals through, and each of those has a form.
		fallback, _ = wire.Encode(parameter.Default)
	case of.Kind() == reflect.Bool:
		fallback = "false"
	case !slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, of.Kind()):
		kind = types.ParameterKindRequired
	}
	return types.Parameter{
		Name: parameter.Name, Doc: parameter.Doc, Kind: kind, TypeName: wire.TypeName(of), Default: fallback,
	}
}

// bind gives each parameter its argument, as Python does.
func (f Function) bind(positional []any, keywords salt.Map) ([]reflect.Value, error) {
	signature := reflect.TypeOf(f.Go)
	arguments := make([]reflect.Value, len(f.Parameters))
	extraAt := -1
	for index := range f.Parameters {
		parameter := f.describe(index)
		subject := "the argument '" + parameter.Name + "' "
		var value any
		switch parameter.Kind {
		case types.ParameterKindExtra:
			extraAt = index
			continue
		case types.ParameterKindRest:
			value, positional = positional, nil
		default:
			named := slices.IndexFunc(keywords, func(entry [2]any) bool { return entry[0] == parameter.Name })
			switch {
			case named >= 0 && len(positional) > 0:
				return nil, salt.Invalid(subject + "is given both by position and by name")
			case named >= 0:
				value = keywords[named][1]
				keywords = slices.Delete(keywords, named, named+1)
			case len(positional) > 0:
				value, positional = positional[0], positional[1:]
			case parameter.Kind == types.ParameterKindRequired:
				return nil, f.misfit(subject + "is missing")
			}
			if value == nil {
				value = wire.Decode(parameter.Default)
			}
		}
		var err error
		if arguments[index], err = wire.Convert(value, signature.In(index)); err != nil {
			return nil, salt.Invalid(subject + err.Error())
		}
	}
	switch {
	case len(positional) > 0:
		return nil, f.misfit("there are too many arguments, by " + strconv.Itoa(len(positional)))
	case extraAt >= 0:
		arguments[extraAt] = reflect.ValueOf(salt.Extra(keywords))
	case len(keywords) > 0:
		keyword, _ := salt.As[string](keywords[0][0])
		return nil, f.misfit("there is no argument '" + keyword + "'")
	}
	return arguments, nil
}

func (f Function) misfit(reason string) error {
	var names []string
	for index, parameter := range f.Parameters {
		if f.describe(index).Kind != types.ParameterKindExtra {
			names = append(names, parameter.Name)
		}
	}
	if names == nil {
		names = []string{"no arguments"}
	}
	return salt.Invalid(reason + "\nhint: it takes " + strings.Join(names, ", "))
}
