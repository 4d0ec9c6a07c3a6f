// Package wire turns Go values into the tagged JSON of wit/types.wit and back. It knows nothing of
// the host.
package wire

import (
	"iter"
	"reflect"
)

// Map is a mapping that keeps its order and takes any key: Map{{"old", 1}, {80, "http"}}.
type Map [][2]any

// BigInt is the decimal digits of an integer that int64 cannot hold.
type BigInt string

// Get gives the value of a key, or nil.
func (m Map) Get(key any) any {
	value, _ := m.Lookup(key)
	return value
}

// Lookup gives the value of a key, and whether it is there. It searches from the start.
func (m Map) Lookup(key any) (any, bool) {
	if at := m.index(key); at >= 0 {
		return m[at][1], true
	}
	return nil, false
}

// Set replaces the value of a key, or adds it at the end.
func (m *Map) Set(key, value any) {
	if at := m.index(key); at >= 0 {
		(*m)[at][1] = value
	} else {
		*m = append(*m, [2]any{key, value})
	}
}

// All gives the keys and values in order.
func (m Map) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for _, entry := range m {
			if !yield(entry[0], entry[1]) {
				return
			}
		}
	}
}

func (m Map) index(key any) int {
	key = widened(key)
	for at, entry := range m {
		if reflect.DeepEqual(widened(entry[0]), key) {
			return at
		}
	}
	return -1
}

// A literal 80 is an int, and the host's is an int64.
func widened(key any) any {
	if number, ok := key.(int); ok {
		return int64(number)
	}
	return key
}
