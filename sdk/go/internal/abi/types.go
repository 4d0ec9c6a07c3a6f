// Package abi is what the generated bindings stand on: WIT's generic types, and the memory that the
// host writes into. It knows nothing of Salt.
package abi

// The tags of an [Option] and of a [Result], as the canonical ABI numbers them.
const (
	OptionNone, OptionSome = 0, 1
	ResultOk, ResultErr    = 0, 1
)

type Unit struct{}

type Tuple2[A, B any] struct {
	F0 A
	F1 B
}

type Option[T any] struct {
	tag   uint8
	value T
}

func None[T any]() Option[T]        { return Option[T]{} }
func Some[T any](value T) Option[T] { return Option[T]{OptionSome, value} }

func (o Option[T]) Tag() uint8     { return o.tag }
func (o Option[T]) Some() T        { return o.value }
func (o Option[T]) Get() (T, bool) { return o.value, o.tag == OptionSome }

type Result[T, E any] struct {
	tag     uint8
	value   T
	failure E
}

func Ok[T, E any](value T) Result[T, E]    { return Result[T, E]{value: value} }
func Err[T, E any](failure E) Result[T, E] { return Result[T, E]{tag: ResultErr, failure: failure} }

func (r Result[T, E]) Tag() uint8 { return r.tag }
func (r Result[T, E]) Ok() T      { return r.value }
func (r Result[T, E]) Err() E     { return r.failure }

// Handle is a resource of the host's, or 0 once it has been given back.
type Handle struct{ index int32 }

func MakeHandle(index int32) *Handle { return &Handle{index} }

func (h *Handle) Set(index int32) { h.index = index }

// Use panics, which can be recovered from, where the host would trap.
func (h *Handle) Use() int32 {
	if h.index == 0 {
		panic("the file or connection is already closed")
	}
	return h.index
}

func (h *Handle) Take() int32 {
	h.Use()
	return h.TakeOrNil()
}

func (h *Handle) TakeOrNil() (index int32) {
	index, h.index = h.index, 0
	return index
}
