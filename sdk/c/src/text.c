// UTF-8, and the conversion of what users write to the types that functions take.

#include "internal.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/// The size of the character that starts the bytes, or 0 if none does.
static size_t character_size(const unsigned char *bytes, size_t left) {
    if (bytes[0] < 0x80) {
        return 1;
    }
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > left) {
        return 0;
    }
    uint32_t code = bytes[0] & (0x7f >> size);
    for (size_t at = 1; at < size; at++) {
        if ((bytes[at] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[at] & 0x3f);
    }
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

static size_t valid_prefix(const char *data, size_t size) {
    size_t at = 0;
    for (size_t step = 1; at < size && step; at += step) {
        step = character_size((const unsigned char *)data + at, size - at);
    }
    return at;
}

bool salt_is_utf8_(salt_bytes bytes) {
    return valid_prefix(BYTES(bytes)) == bytes.size;
}

salt_bytes salt_readable_(const char *text) {
    salt_bytes given = salt_bytes_of(text);
    char *copy = memcpy(salt_alloc(given.size), given.data, given.size);
    for (size_t at = 0; (at += valid_prefix(copy + at, given.size - at)) < given.size;) {
        copy[at] = '?';
    }
    return (salt_bytes){copy, given.size};
}

bool salt_ready_(const char *const *texts, size_t count) {
    for (size_t at = 0; at < count && !salt_failed(); at++) {
        if (!texts[at]) {
            salt_fail("the module gave NULL where the host needs text");
        } else if (!salt_is_utf8_(salt_bytes_of(texts[at]))) {
            salt_fail("the module gave the host text that is not UTF-8");
        }
    }
    return !salt_failed();
}

const char *salt_number_text_(double number) {
    if (!isfinite(number)) {
        return isnan(number) ? "nan" : number > 0 ? "inf" : "-inf";
    }
    // The fewest digits that read back as the same number.
    const char *text = "";
    for (int digits = 15; digits <= 17 && (!*text || strtod(text, nullptr) != number); digits++) {
        text = salt_format("%.*g", digits, number);
    }
    return strpbrk(text, ".e") ? text : salt_format("%s.0", text);
}

/// A scalar as Python prints it. NULL for another value, or one that is no C string of UTF-8.
static const char *scalar_text(const salt_value *value) {
    switch (value->type) {
    case SALT_TYPE_BOOL:
        return value->boolean ? "True" : "False";
    case SALT_TYPE_INTEGER:
        return salt_format("%lld", value->integer);
    case SALT_TYPE_NUMBER:
        return salt_number_text_(value->number);
    case SALT_TYPE_BIG_INTEGER:
    case SALT_TYPE_TEXT:
    case SALT_TYPE_BYTES:
        return valid_prefix(TEXT(value->text)) == value->size ? value->text : nullptr;
    default:
        return nullptr;
    }
}

static salt_value *parse_bool(const char *text) {
    static const char *const words[] = {"true", "yes", "on", "1",    "false",
                                        "no",   "off", "0",  "none", ""};
    enum { TRUE_WORDS = 4 };
    for (size_t at = 0; at < sizeof words / sizeof *words; at++) {
        if (strcasecmp(text, words[at]) == 0) {
            return salt_bool(at < TRUE_WORDS);
        }
    }
    return nullptr;
}

static salt_value *parse_number(const char *text, bool is_integer) {
    char *end = nullptr;
    errno = 0;
    salt_value *value =
        is_integer ? salt_integer(strtoll(text, &end, 10)) : salt_number(strtod(text, &end));
    bool is_whole = end != text && !end[strspn(end, " \t\r\n")];
    return is_whole && !(is_integer && errno) ? value : nullptr;
}

salt_value *salt_as_list(salt_value *value) {
    if (salt_is_null(value)) {
        return salt_list();
    }
    return value->type == SALT_TYPE_LIST ? value : salt_list(value);
}

static salt_value *converted(salt_value *value, salt_takes_ wanted) {
    switch (wanted) {
    case salt_takes_list_:
        return salt_as_list(value);
    case salt_takes_map_:
        return value->type == SALT_TYPE_MAP ? value : salt_is_null(value) ? salt_map() : nullptr;
    case salt_takes_any_:
        return value;
    default:
        break;
    }
    if (wanted == salt_takes_bytes_ &&
        (value->type == SALT_TYPE_BYTES || value->type == SALT_TYPE_TEXT)) {
        return value;
    }
    const char *text = scalar_text(value);
    if (!text) {
        return nullptr;
    }
    switch (wanted) {
    case salt_takes_boolean_:
        return value->type == SALT_TYPE_INTEGER ? salt_bool(value->integer) : parse_bool(text);
    case salt_takes_integer_:
    case salt_takes_number_:
        return parse_number(text, wanted == salt_takes_integer_);
    default:
        return salt_wrap_(SALT_TYPE_TEXT, salt_bytes_of(text));
    }
}

const char *salt_type_name_(salt_takes_ takes) {
    static const char *const names[] = {
        [salt_takes_text_] = "text",
        [salt_takes_bytes_] = "text or bytes",
        [salt_takes_integer_] = "an integer",
        [salt_takes_number_] = "a number",
        [salt_takes_boolean_] = "true or false",
        [salt_takes_any_] = "any value",
        [salt_takes_list_] = "a list",
        [salt_takes_map_] = "a mapping",
        [salt_takes_rest_] = "any value",
        [salt_takes_extra_] = "any value",
    };
    return names[takes];
}

/// It shows no text, which may be a secret.
static const char *described(const salt_value *value) {
    switch (value->type) {
    case SALT_TYPE_NULL:
        return "null";
    case SALT_TYPE_TEXT:
        return scalar_text(value) ? "text" : "text with a NUL or invalid UTF-8";
    case SALT_TYPE_BYTES:
        return "bytes";
    case SALT_TYPE_LIST:
        return "a list";
    case SALT_TYPE_MAP:
        return "a mapping";
    case SALT_TYPE_BIG_INTEGER:
        return "an integer beyond 64 bits";
    default:
        return scalar_text(value);
    }
}

salt_value *salt_convert_(const salt_value *value, salt_takes_ wanted, const char *what) {
    salt_value *given = salt_same_((salt_value *)value);
    salt_value *result = converted(given, wanted);
    return result ? result
                  : salt_fail("%s must be %s, not %s", what, salt_type_name_(wanted),
                              described(given));
}

static const salt_value *unless_null(const salt_value *value, salt_takes_ wanted) {
    return salt_is_null(value) ? nullptr : salt_convert_(value, wanted, "a value");
}

const char *salt_as_text(const salt_value *value, const char *otherwise) {
    value = unless_null(value, salt_takes_text_);
    return value ? value->text : otherwise;
}

int64_t salt_as_integer(const salt_value *value, int64_t otherwise) {
    value = unless_null(value, salt_takes_integer_);
    return value ? value->integer : otherwise;
}

double salt_as_number(const salt_value *value, double otherwise) {
    value = unless_null(value, salt_takes_number_);
    return value ? value->number : otherwise;
}

bool salt_as_bool(const salt_value *value, bool otherwise) {
    value = unless_null(value, salt_takes_boolean_);
    return value ? value->boolean : otherwise;
}

salt_bytes salt_as_bytes_(const salt_value *value) {
    return salt_is_null(value) ? (salt_bytes){} : (salt_bytes){value->text, value->size};
}
