package wire

import (
	"encoding/base64"
	"strconv"
	"strings"
)

// Decode gives nil, bool, int64, BigInt, float64, string, []byte, []any or Map. The text is from the
// host or from [Encode], so it panics if that is malformed.
func Decode(text string) any {
	return (&decoder{text}).value()
}

type decoder struct{ rest string }

// skip passes over a token, if it is next.
func (d *decoder) skip(token string) (found bool) {
	d.rest, found = strings.CutPrefix(strings.TrimLeft(d.rest, " \t\r\n"), token)
	return found
}

func (d *decoder) value() any {
	switch {
	case d.skip(`"`):
		return d.text()
	case d.skip("null"):
		return nil
	case d.skip("true"):
		return true
	case d.skip("false"):
		return false
	case d.skip("["):
		list := []any{}
		for ; !d.skip("]"); d.skip(",") {
			list = append(list, d.value())
		}
		return list
	case d.skip("{"):
		entries := Map{}
		for ; !d.skip("}"); d.skip(",") {
			key := d.value()
			d.skip(":")
			entries = append(entries, [2]any{key, d.value()})
		}
		return untag(entries)
	}
	after := strings.TrimLeft(d.rest, "+-.0123456789eE")
	number := d.rest[:len(d.rest)-len(after)]
	d.rest = after
	if number == "" || strings.ContainsAny(number, ".eE") {
		return must(strconv.ParseFloat(number, 64))
	}
	return integer(number)
}

// text reads from after the opening quote.
func (d *decoder) text() string {
	var text strings.Builder
	for {
		end := 0
		for d.rest[end] != '"' && d.rest[end] != '\\' {
			end++
		}
		text.WriteString(d.rest[:end])
		d.rest = d.rest[end:]
		if d.rest[0] == '"' {
			d.rest = d.rest[1:]
			return text.String()
		}
		// The host escapes only quotes, backslashes and control characters, which Go spells alike.
		letter, _, rest, err := strconv.UnquoteChar(d.rest, '"')
		text.WriteRune(must(letter, err))
		d.rest = rest
	}
}

func untag(entries Map) any {
	if len(entries) != 1 {
		return entries
	}
	switch content := entries[0][1]; entries[0][0] {
	case "$bytes":
		return must(base64.StdEncoding.DecodeString(content.(string)))
	case "$int":
		return integer(content.(string))
	case "$float":
		return must(strconv.ParseFloat(content.(string), 64))
	case "$map":
		entries = Map{}
		for _, pair := range content.([]any) {
			entries = append(entries, [2]any(pair.([]any)))
		}
	}
	return entries
}

func integer(digits string) any {
	if number, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return number
	}
	return BigInt(digits)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
