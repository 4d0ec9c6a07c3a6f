package abi

import (
	"runtime"
	"unicode/utf8"
	"unsafe"
)

var (
	// What the host has written, until the bindings have made Go values that point to it.
	received []unsafe.Pointer
	// The bytes that the host has allocated since the collector last had a chance to start.
	unnoticed uintptr
	// A global, so that its allocation is not optimised away.
	prod    unsafe.Pointer
	hasHeap bool
)

func init() { hasHeap = true }

// TakeReceived follows a call to the host at once, before another goroutine can run. The bindings
// keep what it gives alive while they read the answer.
func TakeReceived() (blocks []unsafe.Pointer) {
	blocks, received = received, nil
	// The runtime thinks of collecting only when an allocation needs a new span, as a large one
	// always does. Those in reallocate do not count, so a loop of reads could fill the memory.
	if unnoticed >= 1<<20 {
		unnoticed, prod = 0, allocate(32<<10)
	}
	return blocks
}

// Unpin leaves the arguments of a call from the host to the collector.
func Unpin() { received = nil }

// Allocate gives memory for the bindings to write into.
func Allocate(pinner *runtime.Pinner, size, align uintptr) unsafe.Pointer {
	block := allocate(size)
	pinner.Pin(block)
	return block
}

// Text gives the bytes of a string for the host. It panics, which can be recovered from, where the
// host would trap.
func Text(text string) *byte {
	if !utf8.ValidString(text) {
		panic("a name or text for the host is not UTF-8")
	}
	return unsafe.StringData(text)
}

// No type of WIT's is aligned to more than a word.
const word = 8

func allocate(size uintptr) unsafe.Pointer {
	return unsafe.Pointer(unsafe.SliceData(make([]uint64, size/word+1)))
}

// The host allocates through this, and traps if it calls out. The collector would: it reads the
// clock, and lets the scheduler run other goroutines. A goroutine that is pinned to its processor
// neither starts a collection nor assists one, and the adapter's paused clock serves what is left of
// the allocator's timing.
//
//go:wasmexport cabi_realloc
func reallocate(old unsafe.Pointer, oldSize, align, size uintptr) unsafe.Pointer {
	if !hasHeap {
		// The WASI adapter asks for its stack and state while the runtime starts. They are never freed.
		start := sbrk(size + align)
		return unsafe.Add(start, -uintptr(start)&(align-1))
	}
	procPin()
	pauseClock(true)
	block := allocate(size)
	received = append(received, block)
	unnoticed += size
	pauseClock(false)
	procUnpin()
	copy(unsafe.Slice((*byte)(block), size), unsafe.Slice((*byte)(old), oldSize))
	return block
}

//go:wasmimport wasi_snapshot_preview1 adapter_monotonic_clock_set_paused
func pauseClock(paused bool)

//go:linkname sbrk runtime.sbrk
func sbrk(size uintptr) unsafe.Pointer

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()
