package host

import (
	"maps"
	"math"
	"slices"
	"time"

	"saltern/salt/internal/abi"
)

// Optional takes nil for none.
func Optional[T any](value *T) abi.Option[T] {
	if value == nil {
		return abi.None[T]()
	}
	return abi.Some(*value)
}

// NonZero takes the zero value for none.
func NonZero[T comparable](value T) abi.Option[T] {
	if value == *new(T) {
		return abi.None[T]()
	}
	return abi.Some(value)
}

// Found converts what is there, and gives nil for none.
func Found[From, To any](option abi.Option[From], convert func(From) To) *To {
	value, ok := option.Get()
	if !ok {
		return nil
	}
	converted := convert(value)
	return &converted
}

// Each converts a list.
func Each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for at, item := range items {
		converted[at] = convert(item)
	}
	return converted
}

// Pairs sorts a map by its keys.
func Pairs(entries map[string]string) []abi.Tuple2[string, string] {
	return Each(slices.Sorted(maps.Keys(entries)), func(key string) abi.Tuple2[string, string] {
		return abi.Tuple2[string, string]{F0: key, F1: entries[key]}
	})
}

// Time takes seconds since 1970.
func Time(seconds float64) time.Time {
	whole, fraction := math.Modf(seconds)
	return time.Unix(int64(whole), int64(fraction*1e9)).UTC()
}

// Seconds is the reverse of [Time].
func Seconds(moment time.Time) float64 {
	return float64(moment.Unix()) + float64(moment.Nanosecond())/1e9
}
