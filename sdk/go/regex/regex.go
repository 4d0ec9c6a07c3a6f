// Package regex has regular expressions in Python's syntax, which is what Salt's users write. Flags
// go in the pattern, as in (?im)^root.
package regex

import (
	"saltern/salt/internal/abi"
	"saltern/salt/internal/host"
	regex "saltern/salt/internal/wit/salt_module_regex"
)

// Span is where a match or a group lies in the text, in bytes.
type Span struct{ Start, End uint32 }

// Find gives the first limit matches, or all for 0. Each is the whole match and then its groups,
// with nil for a group that took no part.
func Find(pattern, text string, limit uint32) ([][]*Span, error) {
	matches, err := host.Get(regex.Find(pattern, text, limit))
	return host.Each(matches, func(groups []abi.Option[regex.Span]) []*Span {
		return host.Each(groups, func(group abi.Option[regex.Span]) *Span {
			return host.Found(group, func(span regex.Span) Span { return Span(span) })
		})
	}), err
}

// Replace replaces the first limit matches, or all for 0, and counts them. The template may hold \1
// and \g<name>.
func Replace(pattern, text, template string, limit uint32) (string, uint32, error) {
	replaced, err := host.Get(regex.Replace(pattern, text, template, limit))
	return replaced.F0, replaced.F1, err
}

// Escape gives a pattern that matches exactly the text.
func Escape(text string) string { return regex.Escape(text) }
