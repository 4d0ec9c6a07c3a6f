// Package module is the execution module {{name}}. Each exported function is a Salt function.
package module

// Hello greets someone.
func Hello(
	// Whom to greet.
	//salt:default "world"
	who string,
) string {
	return "Hello, " + who
}
