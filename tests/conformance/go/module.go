// Package module is the conformance module: values, arguments, failures and states.
package module

import (
	"errors"
	"strings"

	"saltern/salt"
	"saltern/salt/files"
	"saltern/salt/system"
)

func Echo(value any) any { return value }

func Lookup(key string) (any, error) { return salt.Pillar[any](key) }

func Kinds(key string) (kinds []string) {
	for _, item := range must(salt.Pillar[[]any](key)) {
		kinds = append(kinds, kindOf(item))
	}
	return kinds
}

func kindOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "bool"
	case int64, salt.BigInt:
		return "int"
	case float64:
		return "float"
	case string:
		return "text"
	case []byte:
		return "bytes"
	case []any:
		return "list"
	case salt.Map:
		return "map"
	}
	panic(value)
}

func Keys(value salt.Map) (keys []any) {
	for key := range value.All() {
		keys = append(keys, key)
	}
	return keys
}

func Large(size int) []any {
	answer := must(salt.Call[string]("conformance.echo", strings.Repeat("x", size)))
	return []any{len(answer), must(system.Digest("sha256", []byte(answer)))}
}

// Greet greets someone.
func Greet(
	// Whom to greet.
	who string,
	// How often.
	//salt:default 1
	times int,
	loud bool, // Whether to shout.
) string {
	end := "."
	if loud {
		end = "!"
	}
	return strings.Repeat("Hello, "+who+end, times)
}

func Gather(extra salt.Extra, rest ...any) []any { return []any{rest, extra} }

func Fail(message string) error { return errors.New(message) }

func Crash() { panic("on purpose") }

func ExitWith(retcode int32) salt.Reply { return salt.Reply{Value: "leaving", Retcode: retcode} }

func Errors() (kinds []string) {
	cache := must(files.CacheDirectory())
	_, denied := salt.Pillar[any]("secret")
	_, missing := files.Read(cache + "/missing")
	for _, err := range []error{denied, missing, files.CreateDirectory(cache, files.Attributes{})} {
		var kind salt.ErrorKind
		if errors.As(err, &kind) {
			kinds = append(kinds, kind.Error())
		}
	}
	return kinds
}

func Kept(name string) (salt.Outcome, error) {
	path := must(files.CacheDirectory()) + "/kept"
	old := must(files.ReadText(path))
	if old != nil && *old == name {
		return salt.Unchanged(name + " is kept")
	}
	return salt.Change{
		Changes: salt.Map{{"old", old}, {"new", name}},
		Would:   name + " would be kept",
		Did:     "Kept " + name,
	}.Apply(func() error { return files.Write(path, []byte(name)) })
}

func Broken(name string) (salt.Outcome, error) {
	return salt.Outcome{}, errors.New(name + " is broken")
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
