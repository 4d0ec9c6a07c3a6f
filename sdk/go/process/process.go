// Package process runs programs. A command line must match "query" or "run" in the manifest; no
// shell reads it.
package process

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"saltern/salt"
	"saltern/salt/internal/host"
	processes "saltern/salt/internal/wit/salt_module_processes"
)

// Environment is how a program's environment starts, before the command's own variables.
type Environment uint8

const (
	// Fixed is a fixed PATH, LC_ALL=C, and the user's HOME, USER and LOGNAME.
	Fixed = Environment(processes.EnvironmentFixed)
	// Inherited is only what [Variables] gives.
	Inherited = Environment(processes.EnvironmentInherited)
	Empty     = Environment(processes.EnvironmentEmpty)
)

// Command is a program to run. Only Argv is required.
type Command struct {
	Argv []string
	// Needs "read".
	Directory   string
	Environment Environment
	// Each needs "environment".
	Variables map[string]string
	// A name or a number. They need "run_as".
	User, Group string
	Umask       *uint32
	Input       []byte
	// Sends standard error to standard output.
	MergeErrors bool
	// Until the program and its children are killed.
	Timeout time.Duration
}

// Output is what a program did.
type Output struct {
	Pid uint32
	// The exit code, or minus the signal that ended the program.
	Status         int32
	Stdout, Stderr []byte
	TimedOut       bool
}

// New is a command with nothing else set: process.New("nginx", "-t").Run().
func New(argv ...string) Command { return Command{Argv: argv} }

// Output runs the program to its end, whatever its status.
func (c Command) Output() (Output, error) {
	output, err := host.Get(processes.Run(c.lower()))
	return Output(output), err
}

// Run gives the program's standard output. A failure is an error with what the program said.
func (c Command) Run() (string, error) {
	output, err := c.Output()
	switch {
	case err != nil:
		return "", err
	case output.TimedOut:
		return "", &salt.Error{Kind: salt.TimedOut, Message: c.Argv[0] + " was stopped for taking too long"}
	case output.Status != 0:
		said := cmp.Or(strings.TrimSpace(string(output.Stderr)), strings.TrimSpace(string(output.Stdout)))
		return "", errors.New(c.Argv[0] + " failed with status " + strconv.Itoa(int(output.Status)) + ": " + said)
	}
	return string(output.Stdout), nil
}

// Start starts a program that outlives the job, and gives its process id.
func (c Command) Start() (uint32, error) { return host.Get(processes.Start(c.lower())) }

func (c Command) lower() processes.Command {
	if c.Environment > Empty {
		panic("there is no such process.Environment")
	}
	return processes.Command{
		Argv:        c.Argv,
		Directory:   host.NonZero(c.Directory),
		Environment: processes.Environment(c.Environment),
		Variables:   host.Pairs(c.Variables),
		User:        host.NonZero(c.User),
		Group:       host.NonZero(c.Group),
		Umask:       host.Optional(c.Umask),
		Input:       c.Input,
		MergeErrors: c.MergeErrors,
		Timeout:     host.NonZero(c.Timeout.Seconds()),
	}
}

// Which says where a program is on the fixed PATH.
func Which(program string) (path string, found bool) { return processes.Which(program).Get() }

// Variables gives those of the job's environment variables that "environment" names.
func Variables() map[string]string {
	variables := map[string]string{}
	for _, pair := range processes.Variables() {
		variables[pair.F0] = pair.F1
	}
	return variables
}

// SetVariable holds for the rest of the job. It needs "*" under "environment".
func SetVariable(name, value string) error {
	return host.Check(processes.SetVariable(name, host.Optional(&value)))
}

// UnsetVariable is as [SetVariable].
func UnsetVariable(name string) error {
	return host.Check(processes.SetVariable(name, host.Optional[string](nil)))
}
