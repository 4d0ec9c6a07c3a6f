package wire

import (
	"cmp"
	"encoding"
	"encoding/base64"
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"saltern/salt/internal/names"
)

const (
	depthLimit = 128
	// Beyond this, a reader that keeps numbers as doubles would round.
	exactIntegerLimit = 1 << 53
)

var mapType = reflect.TypeFor[Map]()

// Encode writes any value that Salt has a form for.
func Encode(value any) (string, error) {
	var e encoder
	e.value(reflect.ValueOf(value), 0)
	return e.String(), e.err
}

type encoder struct {
	strings.Builder
	err error
}

func (e *encoder) value(value reflect.Value, depth int) {
	if value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	switch kind := value.Kind(); {
	case e.err != nil:
	case depth >= depthLimit:
		e.err = errors.New("the value nests too deep, or contains itself")
	case !value.IsValid(), kind == reflect.Pointer && value.IsNil():
		e.WriteString("null")
	case e.selfDescribing(value):
	case kind == reflect.Pointer:
		e.value(value.Elem(), depth+1)
	case kind == reflect.Bool:
		e.WriteString(strconv.FormatBool(value.Bool()))
	case value.CanInt():
		e.integer(strconv.FormatInt(value.Int(), 10))
	case value.CanUint():
		e.integer(strconv.FormatUint(value.Uint(), 10))
	case value.CanFloat():
		if text := floatText(value.Float(), value.Type().Bits()); strings.Contains(text, "n") {
			e.tag("$float", text)
		} else {
			e.WriteString(text)
		}
	case kind == reflect.String:
		e.text(value.String())
	case isBytes(value.Type()):
		e.tag("$bytes", base64.StdEncoding.EncodeToString(value.Bytes()))
	case isMap(value.Type()):
		e.entries(value.Convert(mapType).Interface().(Map), depth)
	case kind == reflect.Slice, kind == reflect.Array:
		e.list(value, depth)
	case kind == reflect.Map:
		e.entries(sortedEntries(value), depth)
	case kind == reflect.Struct:
		entries := Map{}
		for _, field := range fields(value.Type()) {
			if content, err := value.FieldByIndexErr(field.Index); err == nil {
				entries = append(entries, [2]any{field.Name, content.Interface()})
			}
		}
		e.entries(entries, depth)
	default:
		e.err = errors.New("Salt has no value like a " + value.Type().String())
	}
}

// selfDescribing writes a value whose type says more than its kind does.
func (e *encoder) selfDescribing(value reflect.Value) bool {
	switch described := value.Interface().(type) {
	case BigInt:
		e.integer(string(described))
	case error:
		e.text(described.Error())
	case encoding.TextMarshaler:
		var text []byte
		// By name, since importing math/big would weigh on every module.
		if text, e.err = described.MarshalText(); value.Type().String() == "*big.Int" {
			e.integer(string(text))
		} else {
			e.text(string(text))
		}
	default:
		return false
	}
	return true
}

func (e *encoder) integer(digits string) {
	number, err := strconv.ParseInt(digits, 10, 64)
	if err == nil && -exactIntegerLimit <= number && number <= exactIntegerLimit {
		e.WriteString(strconv.FormatInt(number, 10))
	} else if isInteger(digits) {
		e.tag("$int", digits)
	} else {
		e.err = errors.New("a BigInt must be decimal digits")
	}
}

func (e *encoder) tag(name, content string) {
	e.WriteString(`{"` + name + `":"`)
	e.WriteString(content)
	e.WriteString(`"}`)
}

// A string that is not UTF-8 goes as bytes, so that none of it is lost.
func (e *encoder) text(text string) {
	if !utf8.ValidString(text) {
		e.tag("$bytes", base64.StdEncoding.EncodeToString([]byte(text)))
		return
	}
	const hex = "0123456789abcdef"
	e.Grow(len(text) + 16)
	e.WriteByte('"')
	written := 0
	for at := range len(text) {
		if b := text[at]; b < ' ' || b == '"' || b == '\\' {
			e.WriteString(text[written:at])
			e.Write([]byte{'\\', 'u', '0', '0', hex[b>>4], hex[b&0xf]})
			written = at + 1
		}
	}
	e.WriteString(text[written:])
	e.WriteByte('"')
}

func (e *encoder) list(items reflect.Value, depth int) {
	e.WriteByte('[')
	for at := range items.Len() {
		if at > 0 {
			e.WriteByte(',')
		}
		e.value(items.Index(at), depth+1)
	}
	e.WriteByte(']')
}

func (e *encoder) entries(entries Map, depth int) {
	needsTag := slices.ContainsFunc(entries, func(entry [2]any) bool {
		key, isText := entry[0].(string)
		return !isText || !utf8.ValidString(key) || len(entries) == 1 && strings.HasPrefix(key, "$")
	})
	if needsTag {
		e.WriteString(`{"$map":`)
		e.list(reflect.ValueOf(entries), depth+1)
		e.WriteByte('}')
		return
	}
	e.WriteByte('{')
	for at, entry := range entries {
		if at > 0 {
			e.WriteByte(',')
		}
		e.text(entry[0].(string))
		e.WriteByte(':')
		e.value(reflect.ValueOf(entry[1]), depth+1)
	}
	e.WriteByte('}')
}

// Go's maps have no order, and a job's output must not change from run to run.
func sortedEntries(value reflect.Value) Map {
	entries := make(Map, 0, value.Len())
	for each := value.MapRange(); each.Next(); {
		entries = append(entries, [2]any{each.Key().Interface(), each.Value().Interface()})
	}
	slices.SortFunc(entries, func(left, right [2]any) int {
		a, b := reflect.ValueOf(left[0]), reflect.ValueOf(right[0])
		switch {
		case a.Kind() != b.Kind():
			return cmp.Compare(a.Kind(), b.Kind())
		case a.Kind() == reflect.String:
			return cmp.Compare(a.String(), b.String())
		case a.CanInt():
			return cmp.Compare(a.Int(), b.Int())
		case a.CanUint():
			return cmp.Compare(a.Uint(), b.Uint())
		}
		// A key that cannot be written fails when its turn comes.
		first, _ := Encode(left[0])
		second, _ := Encode(right[0])
		return cmp.Compare(first, second)
	})
	return entries
}

// fields gives a struct's exported fields under Salt's names for them.
func fields(of reflect.Type) []reflect.StructField {
	var named []reflect.StructField
	for _, field := range reflect.VisibleFields(of) {
		if tag := field.Tag.Get("salt"); field.IsExported() && !field.Anonymous && tag != "-" {
			field.Name = cmp.Or(tag, names.Snake(field.Name))
			named = append(named, field)
		}
	}
	return named
}

// isMap is true of Map and of the types defined from it.
func isMap(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Name() != "" && t.Elem() == mapType.Elem()
}

func isInteger(digits string) bool {
	digits = strings.TrimPrefix(digits, "-")
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}

// floatText spells a number as Python does.
func floatText(number float64, bits int) string {
	switch size := math.Abs(number); {
	case math.IsNaN(number), math.IsInf(number, 0):
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(number, 'g', -1, bits), "+"))
	case size >= 1e16, size > 0 && size < 1e-4:
		return strconv.FormatFloat(number, 'e', -1, bits)
	case number == math.Trunc(number):
		return strconv.FormatFloat(number, 'f', 1, bits)
	}
	return strconv.FormatFloat(number, 'f', -1, bits)
}
