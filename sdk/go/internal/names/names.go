// Package names spells Go's names as Salt does.
package names

import (
	"strings"
	"unicode"
)

// Snake turns FetchHTTPStatus into fetch_http_status and type_ into type. It leaves __id__ alone.
func Snake(name string) string {
	if strings.HasPrefix(name, "__") {
		return name
	}
	letters := []rune(strings.TrimSuffix(name, "_"))
	var snake strings.Builder
	for at, letter := range letters {
		if at > 0 && unicode.IsUpper(letter) && letters[at-1] != '_' {
			rest := letters[at+1:]
			// The s of IDs begins no word.
			beginsWord := len(rest) > 0 && unicode.IsLower(rest[0]) && string(rest) != "s"
			if beginsWord || !unicode.IsUpper(letters[at-1]) {
				snake.WriteByte('_')
			}
		}
		snake.WriteRune(unicode.ToLower(letter))
	}
	return snake.String()
}
