// Package watch tells what happens to files. A path needs "read" or "write" in the manifest.
package watch

import (
	"time"

	"saltern/salt"
	"saltern/salt/internal/host"
	watches "saltern/salt/internal/wit/salt_module_watches"
)

// Kind says what happened.
type Kind uint8

// The kinds of change. Overflow, which has no path, says that the kernel dropped some.
const (
	Accessed             = Kind(watches.ChangeKindAccessed)
	Attributes           = Kind(watches.ChangeKindAttributes)
	Opened               = Kind(watches.ChangeKindOpened)
	Modified             = Kind(watches.ChangeKindModified)
	ClosedAfterWriting   = Kind(watches.ChangeKindClosedAfterWriting)
	ClosedWithoutWriting = Kind(watches.ChangeKindClosedWithoutWriting)
	Created              = Kind(watches.ChangeKindCreated)
	Deleted              = Kind(watches.ChangeKindDeleted)
	MovedFrom            = Kind(watches.ChangeKindMovedFrom)
	MovedTo              = Kind(watches.ChangeKindMovedTo)
	DeletedItself        = Kind(watches.ChangeKindDeletedItself)
	MovedItself          = Kind(watches.ChangeKindMovedItself)
	Overflow             = Kind(watches.ChangeKindOverflow)
)

// Change is one thing that happened.
type Change struct {
	Kind Kind
	// The watched path as it was given, or an entry of it.
	Path        string
	IsDirectory bool
}

// Watcher gathers changes until it is closed, also between calls.
type Watcher struct{ handle *watches.Watcher }

// New gives a watcher of nothing yet.
func New() (*Watcher, error) {
	handle, err := host.Get(watches.NewWatcher())
	if err != nil {
		return nil, err
	}
	return &Watcher{handle}, nil
}

// Add watches a file, or a directory and its entries.
func (w *Watcher) Add(path string, kinds ...Kind) error {
	lowered := make([]watches.ChangeKind, len(kinds))
	for at, kind := range kinds {
		if kind > Overflow {
			return salt.Invalid("there is no such kind of change")
		}
		lowered[at] = watches.ChangeKind(kind)
	}
	return host.Check(w.handle.Add(path, lowered))
}

// Take gives some of the changes, oldest first. With none, it waits up to the timeout.
func (w *Watcher) Take(timeout time.Duration) ([]Change, error) {
	changes, err := host.Get(w.handle.Take(timeout.Seconds()))
	return host.Each(changes, func(c watches.Change) Change {
		return Change{Kind(c.Kind), c.Path, c.IsDirectory}
	}), err
}

func (w *Watcher) Close() error {
	w.handle.Drop()
	return nil
}
