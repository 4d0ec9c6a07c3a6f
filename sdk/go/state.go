package salt

import types "saltern/salt/internal/wit/salt_module_types"

// Verdict is a state's result.
type Verdict uint8

const (
	// Succeeded says that all is now as described, with or without changes.
	Succeeded = Verdict(types.VerdictSucceeded)
	Failed    = Verdict(types.VerdictFailed)
	// Pending says that something would change, but this is a dry run.
	Pending = Verdict(types.VerdictPending)
)

// Outcome is what a state did. A function that returns one is a state function. An error fails the
// state too, with its message as the comment.
type Outcome struct {
	Verdict Verdict
	Changes Map
	Comment string
	// Further keys of the state's return, such as "warnings".
	Extra Map
}

// Unchanged says that all was already as described.
func Unchanged(comment string) (Outcome, error) {
	return Outcome{Comment: comment}, nil
}

// Change is one that a state has found to be needed.
type Change struct {
	Changes Map
	// The comments of a dry run and of a real one.
	Would, Did string
}

// Apply makes the change, unless this is a dry run.
func (c Change) Apply(change func() error) (Outcome, error) {
	if IsDryRun() {
		return Outcome{Verdict: Pending, Changes: c.Changes, Comment: c.Would}, nil
	}
	if err := change(); err != nil {
		return Outcome{Verdict: Failed, Comment: err.Error()}, err
	}
	return Outcome{Changes: c.Changes, Comment: c.Did}, nil
}
