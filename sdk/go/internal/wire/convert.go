package wire

import (
	"encoding"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	bigIntType     = reflect.TypeFor[BigInt]()
	textParserType = reflect.TypeFor[encoding.TextUnmarshaler]()
)

// TypeName is for sys.doc and for errors.
func TypeName(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return TypeName(t.Elem())
	case t == bigIntType, t.String() == "big.Int":
		return "an integer"
	case t.Kind() == reflect.String, parsesText(t):
		return "text"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case zero.CanInt() && t.Bits() < 32:
		limit := 1 << (t.Bits() - 1)
		return "an integer from " + strconv.Itoa(-limit) + " to " + strconv.Itoa(limit-1)
	case zero.CanInt():
		return "an integer"
	case zero.CanUint() && t.Bits() < 32:
		return "an integer from 0 to " + strconv.Itoa(1<<t.Bits()-1)
	case zero.CanUint():
		return "an integer from 0 up"
	case zero.CanFloat():
		return "a number"
	case isMap(t), t.Kind() == reflect.Map, t.Kind() == reflect.Struct:
		return "a mapping"
	case isBytes(t):
		return "bytes"
	case t.Kind() == reflect.Slice:
		return TypeName(t.Elem()) + ", or a list of such"
	case t.Kind() == reflect.Interface && t.NumMethod() == 0:
		return "any value"
	}
	return "Go's " + t.String()
}

// Convert makes a Go type of what [Decode] gives, which YAML often types other than its author meant.
// An error completes "the argument": "must be text, not a list". It shows no text, which may be a secret.
func Convert(value any, to reflect.Type) (reflect.Value, error) {
	target := reflect.New(to).Elem()
	return target, assign(target, value)
}

func assign(target reflect.Value, value any) error {
	to := target.Type()
	text, isScalar := scalarText(value)
	entries, isMapping := mapping(value)
	switch kind := to.Kind(); {
	case value == nil && slices.Contains(nullable, kind):
		return nil
	case value == nil:
	case reflect.TypeOf(value).AssignableTo(to):
		target.Set(reflect.ValueOf(value))
		return nil
	case kind == reflect.Pointer:
		target.Set(reflect.New(to.Elem()))
		return assign(target.Elem(), value)
	case parsesText(to):
		if isScalar {
			parser := target.Addr().Interface().(encoding.TextUnmarshaler)
			return prefixed("is not valid: ", parser.UnmarshalText([]byte(text)))
		}
	case isBytes(to):
		if bytes, ok := value.([]byte); ok || isScalar {
			if !ok {
				bytes = []byte(text)
			}
			target.SetBytes(bytes)
			return nil
		}
	case isMap(to), kind == reflect.Map, kind == reflect.Struct:
		if isMapping {
			return assignEntries(target, entries)
		}
	case kind == reflect.Slice:
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		target.Set(reflect.MakeSlice(to, len(items), len(items)))
		for at, item := range items {
			if err := assign(target.Index(at), item); err != nil {
				return err
			}
		}
		return nil
	case isScalar && assignScalar(target, text):
		return nil
	}
	return errors.New("must be " + TypeName(to) + ", not " + describe(value))
}

var nullable = []reflect.Kind{reflect.Interface, reflect.Pointer, reflect.Slice, reflect.Map, reflect.Bool}

func assignScalar(target reflect.Value, text string) bool {
	switch word := strings.TrimSpace(text); {
	case target.Type() == bigIntType:
		target.SetString(word)
		return isInteger(word)
	case target.Kind() == reflect.String:
		target.SetString(text)
		return true
	case target.Kind() == reflect.Bool:
		word = strings.ToLower(word)
		target.SetBool(slices.Contains([]string{"true", "yes", "on", "1"}, word))
		return target.Bool() || slices.Contains([]string{"false", "no", "off", "0", "none", ""}, word)
	case target.CanInt():
		number, err := strconv.ParseInt(word, 10, target.Type().Bits())
		target.SetInt(number)
		return err == nil
	case target.CanUint():
		number, err := strconv.ParseUint(word, 10, target.Type().Bits())
		target.SetUint(number)
		return err == nil
	case target.CanFloat():
		number, err := strconv.ParseFloat(word, target.Type().Bits())
		target.SetFloat(number)
		return err == nil
	}
	return false
}

func assignEntries(target reflect.Value, entries Map) error {
	to := target.Type()
	switch to.Kind() {
	case reflect.Slice:
		target.Set(reflect.ValueOf(entries).Convert(to))
	case reflect.Map:
		target.Set(reflect.MakeMapWithSize(to, len(entries)))
		for key, value := range entries.All() {
			goKey, err := Convert(key, to.Key())
			if err == nil && !goKey.Comparable() {
				err = errors.New("a Go map cannot hold")
			}
			if err != nil {
				return prefixed("has a key that ", err)
			}
			goValue, err := Convert(value, to.Elem())
			if err != nil {
				return aboutKey(key, err)
			}
			target.SetMapIndex(goKey, goValue)
		}
	default:
		known := fields(to)
		for key, value := range entries.All() {
			at := slices.IndexFunc(known, func(field reflect.StructField) bool { return key == field.Name })
			if at < 0 {
				return aboutKey(key, errors.New("is not known"))
			}
			field, err := target.FieldByIndexErr(known[at].Index)
			if err == nil {
				err = assign(field, value)
			}
			if err != nil {
				return aboutKey(key, err)
			}
		}
	}
	return nil
}

// mapping joins a list of mappings, as SLS files often have, into one.
func mapping(value any) (Map, bool) {
	items, isList := value.([]any)
	if !isList {
		entries, ok := value.(Map)
		return entries, ok
	}
	joined, places := Map{}, map[string]int{}
	for _, item := range items {
		entries, ok := item.(Map)
		if !ok {
			return nil, false
		}
		for _, entry := range entries {
			key := must(Encode(entry[0]))
			if at, seen := places[key]; seen {
				joined[at] = entry
			} else {
				places[key] = len(joined)
				joined = append(joined, entry)
			}
		}
	}
	return joined, true
}

// scalarText gives a number or a boolean as Python prints it.
func scalarText(value any) (string, bool) {
	switch scalar := value.(type) {
	case string:
		return scalar, true
	case []byte:
		return string(scalar), utf8.Valid(scalar)
	case int64:
		return strconv.FormatInt(scalar, 10), true
	case BigInt:
		return string(scalar), true
	case float64:
		return floatText(scalar, 64), true
	case bool:
		if scalar {
			return "True", true
		}
		return "False", true
	}
	return "", false
}

func describe(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case []any:
		return "a list"
	case int64, BigInt, float64, bool:
		text, _ := scalarText(value)
		return text
	}
	return TypeName(reflect.TypeOf(value))
}

func aboutKey(key any, err error) error {
	name, _ := scalarText(key)
	return prefixed("has the key '"+name+"', which ", err)
}

func prefixed(prefix string, err error) error {
	if err == nil {
		return nil
	}
	return errors.New(prefix + err.Error())
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

func parsesText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(textParserType)
}
