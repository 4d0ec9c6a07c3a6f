package host

import (
	"io"
	"time"

	"saltern/salt/internal/abi"
	files "saltern/salt/internal/wit/salt_module_files"
	streams "saltern/salt/internal/wit/salt_module_streams"
	types "saltern/salt/internal/wit/salt_module_types"
)

// Reader is a file, a salt:// source or the body of an HTTP response. It is an io.ReadCloser.
type Reader struct{ stream *streams.Reader }

// Opened wraps the result of opening a stream.
func Opened(result abi.Result[*streams.Reader, types.Error]) (*Reader, error) {
	stream, err := Get(result)
	if err != nil {
		return nil, err
	}
	return NewReader(stream), nil
}

func NewReader(stream *streams.Reader) *Reader { return &Reader{stream} }
func StreamOf(reader *Reader) *streams.Reader  { return reader.stream }

func (r *Reader) Read(buffer []byte) (int, error) { return Fill(buffer, r.stream.Read) }

// Digest reads all that is left and gives its hash, as system.Digest does.
func (r *Reader) Digest(algorithm string) (string, error) { return Get(r.stream.Digest(algorithm)) }

func (r *Reader) Close() error {
	r.stream.Drop()
	return nil
}

// Fill is io.Reader's Read, over a host call that ends with an empty list.
func Fill(buffer []byte, read func(limit uint32) abi.Result[[]byte, types.Error]) (int, error) {
	if len(buffer) == 0 {
		return 0, nil
	}
	bytes, err := Get(read(uint32(len(buffer))))
	if err == nil && len(bytes) == 0 {
		err = io.EOF
	}
	return copy(buffer, bytes), err
}

// FileKind says what sort of thing is at a path.
type FileKind uint8

// Metadata describes a file.
type Metadata struct {
	Kind FileKind
	Size uint64
	// The permission bits, as in 0o4755.
	Mode                        uint32
	UID, GID                    uint32
	Accessed, Modified, Changed time.Time
	Device, Inode, Links        uint64
}

// Entry is a name in a directory.
type Entry struct {
	Name string
	Kind FileKind
	// Where a link points, as written.
	Target string
}

// Described converts the result of a stat.
func Described(result abi.Result[abi.Option[files.Metadata], types.Error]) (*Metadata, error) {
	found, err := Get(result)
	return Found(found, func(m files.Metadata) Metadata {
		return Metadata{
			FileKind(m.Kind), m.Size, m.Mode, m.Uid, m.Gid,
			Time(m.Accessed), Time(m.Modified), Time(m.Changed), m.Device, m.Inode, m.Links,
		}
	}), err
}

// Listed converts the result of listing a directory.
func Listed(result abi.Result[[]files.Entry, types.Error]) ([]Entry, error) {
	entries, err := Get(result)
	return Each(entries, func(e files.Entry) Entry {
		return Entry{e.Name, FileKind(e.Kind), e.Target.Some()}
	}), err
}
