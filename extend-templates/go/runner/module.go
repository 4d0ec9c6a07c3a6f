// Package module is the runner {{name}}. Each exported function is a Salt function.
//
//salt:kind runner
package module

import "saltern/salt"

// Hello greets someone.
func Hello(
	// Whom to greet.
	//salt:default "world"
	who string,
) string {
	return "Hello, " + who
}

// Count counts the accepted minions.
func Count(
	// A glob for their ids.
	//salt:default "*"
	tgt string,
) (int, error) {
	minions, err := salt.Call[[]string]("master.targets", tgt)
	return len(minions), err
}
