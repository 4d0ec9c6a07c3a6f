// Package files reaches the machine's files. Paths are absolute. Looking needs "read" or "write" in
// the manifest, and changing needs "write".
package files

import (
	"io"
	"time"

	"saltern/salt"
	"saltern/salt/internal/host"
	files "saltern/salt/internal/wit/salt_module_files"
)

type (
	// Kind says what sort of thing is at a path.
	Kind = host.FileKind
	// Metadata has a file's Kind, Size, Mode, UID, GID, Accessed, Modified, Changed, Device, Inode and Links.
	Metadata = host.Metadata
	// Entry has a Name, a Kind and, for a link, its Target.
	Entry = host.Entry
)

const (
	File            = Kind(files.FileKindFile)
	Directory       = Kind(files.FileKindDirectory)
	Symlink         = Kind(files.FileKindSymlink)
	BlockDevice     = Kind(files.FileKindBlockDevice)
	CharacterDevice = Kind(files.FileKindCharacterDevice)
	FIFO            = Kind(files.FileKindFifo)
	Socket          = Kind(files.FileKindSocket)
)

// Attributes that are nil stay as they are, or get the system's default on something new.
type Attributes struct{ Mode, UID, GID *uint32 }

// Mode sets only the permission bits.
func Mode(bits uint32) Attributes { return Attributes{Mode: &bits} }

func (a Attributes) lower() files.Attributes {
	return files.Attributes{Mode: host.Optional(a.Mode), Uid: host.Optional(a.UID), Gid: host.Optional(a.GID)}
}

// Usage is the size of a file system.
type Usage struct {
	TotalBytes, FreeBytes uint64
	// Free to users other than root.
	AvailableBytes          uint64
	TotalInodes, FreeInodes uint64
}

// Stat gives nil if nothing is there.
func Stat(path string) (*Metadata, error) { return host.Described(files.Stat(path, true)) }

// Lstat is as [Stat], but describes a link itself.
func Lstat(path string) (*Metadata, error) { return host.Described(files.Stat(path, false)) }

// Read gives the whole of a regular file.
func Read(path string) ([]byte, error) { return host.Get(files.Read(path)) }

// ReadText gives nil if there is no such file.
func ReadText(path string) (*string, error) {
	result := files.Read(path)
	bytes, err := host.Get(result)
	if err == nil {
		text := string(bytes)
		return &text, nil
	}
	if salt.ErrorKind(result.Err().Kind) == salt.NotFound {
		return nil, nil
	}
	return nil, err
}

// Open is for a file too large to read whole.
func Open(path string) (*salt.Reader, error) { return host.Opened(files.Open(path)) }

// List gives a directory's entries, sorted by name.
func List(path string) ([]Entry, error) { return host.Listed(files.ListDirectory(path)) }

// ReadLink gives where a link points, as written.
func ReadLink(path string) (string, error) { return host.Get(files.ReadLink(path)) }

// RealPath follows every link. The path's end need not exist.
func RealPath(path string) (string, error) { return host.Get(files.RealPath(path)) }

// FileSystemUsage describes the file system that holds a path.
func FileSystemUsage(path string) (Usage, error) {
	usage, err := host.Get(files.FileSystemUsage(path))
	return Usage(usage), err
}

// Write makes a file or replaces its content, in one step.
func Write(path string, content []byte) error {
	replacement, err := Replace(path, true, Attributes{})
	if err != nil {
		return err
	}
	defer replacement.Close()
	if _, err := replacement.Write(content); err != nil {
		return err
	}
	return replacement.Commit()
}

// Replacement is a file's new content, out of sight until it is committed. It is an io.WriteCloser.
type Replacement struct{ handle *files.Replacement }

// Replace begins a new file, or a new content for one. follow is about a link at the path's end.
func Replace(path string, follow bool, attributes Attributes) (*Replacement, error) {
	handle, err := host.Get(files.Replace(path, follow, attributes.lower()))
	if err != nil {
		return nil, err
	}
	return &Replacement{handle}, nil
}

var _ io.WriteCloser = (*Replacement)(nil)

func (r *Replacement) Write(bytes []byte) (int, error) {
	if err := host.Check(r.handle.Write(bytes)); err != nil {
		return 0, err
	}
	return len(bytes), nil
}

// CopyFrom writes all that is left of source, without passing it through the module.
func (r *Replacement) CopyFrom(source *salt.Reader) error {
	return host.Check(r.handle.CopyFrom(host.StreamOf(source)))
}

// Commit puts the file in place in one step, with its mode and owner already set.
func (r *Replacement) Commit() error { return host.Check(files.ReplacementCommit(r.handle)) }

// Close discards what was not committed.
func (r *Replacement) Close() error {
	r.handle.Drop()
	return nil
}

// WriteInPlace writes into a file where it lies, for /proc and /sys.
func WriteInPlace(path string, content []byte) error {
	return host.Check(files.WriteInPlace(path, content, false))
}

// Append adds to the end of a file.
func Append(path string, content []byte) error {
	return host.Check(files.WriteInPlace(path, content, true))
}

// CreateDirectory fails if something is there, or the parent is not.
func CreateDirectory(path string, attributes Attributes) error {
	return host.Check(files.CreateDirectory(path, attributes.lower()))
}

// CreateSymlink makes path a link to target, in place of any file or link there.
func CreateSymlink(path, target string) error { return host.Check(files.CreateSymlink(path, target)) }

// CreateHardLink needs "write" for both paths.
func CreateHardLink(path, target string) error { return host.Check(files.CreateHardLink(path, target)) }

// Rename works within one file system.
func Rename(path, newPath string) error { return host.Check(files.Rename(path, newPath)) }

// Remove removes a file, a link or an empty directory.
func Remove(path string) error { return host.Check(files.Remove(path)) }

// RemoveTree removes anything, with all below it. It follows no link.
func RemoveTree(path string) error { return host.Check(files.RemoveTree(path)) }

// SetAttributes changes the mode or owner. follow is about a link at the path's end.
func SetAttributes(path string, follow bool, attributes Attributes) error {
	return host.Check(files.SetAttributes(path, follow, attributes.lower()))
}

// SetTimes changes when a file was last read and written.
func SetTimes(path string, accessed, modified time.Time) error {
	return host.Check(files.SetTimes(path, host.Seconds(accessed), host.Seconds(modified)))
}

// CacheDirectory lasts between jobs and belongs to this module. It needs "$cache" under "write".
func CacheDirectory() (string, error) { return host.Get(files.CacheDirectory()) }
