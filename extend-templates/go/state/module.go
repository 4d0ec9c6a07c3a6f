// Package module is the state module {{name}}. Each exported function that returns a salt.Outcome
// is a state function.
package module

import (
	"saltern/salt"
	"saltern/salt/files"
)

// Greeted keeps a greeting in the module's cache.
func Greeted(
	// Whom to greet.
	name string,
) (salt.Outcome, error) {
	cache, err := files.CacheDirectory()
	if err != nil {
		return salt.Outcome{}, err
	}
	path, greeting := cache+"/greeting", "Hello, "+name
	old, err := files.ReadText(path)
	if err != nil {
		return salt.Outcome{}, err
	}
	if old != nil && *old == greeting {
		return salt.Unchanged(name + " is greeted")
	}
	return salt.Change{
		Changes: salt.Map{{"old", old}, {"new", greeting}},
		Would:   name + " would be greeted",
		Did:     "Greeted " + name,
	}.Apply(func() error { return files.Write(path, []byte(greeting)) })
}
