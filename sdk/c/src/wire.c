// Values as the tagged JSON of wit/types.wit. Only what the host or the SDK wrote is ever read.

#include "internal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTH_LIMIT = 128 };
static const int64_t EXACT_INTEGER_LIMIT = 1LL << 53;
static const char BASE64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void put(salt_buffer_ *out, const char *text) {
    salt_append_(out, TEXT(text));
}

static void put_text(salt_buffer_ *out, salt_bytes text) {
    put(out, "\"");
    size_t start = 0;
    for (size_t at = 0; at < text.size; at++) {
        unsigned char byte = text.data[at];
        if (byte < ' ' || byte == '"' || byte == '\\') {
            char escape[] = {
                '\\', 'u', '0', '0', (char)('0' + (byte >> 4)), "0123456789abcdef"[byte & 15]};
            salt_append_(out, text.data + start, at - start);
            salt_append_(out, escape, sizeof escape);
            start = at + 1;
        }
    }
    salt_append_(out, text.data + start, text.size - start);
    put(out, "\"");
}

static const char *to_base64(salt_bytes bytes) {
    char *text = salt_alloc((bytes.size + 2) / 3 * 4);
    char *end = text;
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t left = bytes.size - at;
        uint32_t group = 0;
        for (size_t byte = 0; byte < 3; byte++) {
            group = group << 8 | (byte < left ? (unsigned char)bytes.data[at + byte] : 0);
        }
        for (size_t digit = 0; digit < 4; digit++) {
            *end++ = (char)(digit <= left ? BASE64[group >> (18 - 6 * digit) & 63] : '=');
        }
    }
    return text;
}

static salt_bytes from_base64(const salt_value *text) {
    unsigned char digits[256] = {};
    for (size_t digit = 0; BASE64[digit]; digit++) {
        digits[(unsigned char)BASE64[digit]] = digit;
    }
    char *data = salt_alloc(text->size / 4 * 3);
    size_t size = 0;
    uint32_t group = 0;
    for (size_t at = 0; at < text->size && text->text[at] != '='; at++) {
        group = group << 6 | digits[(unsigned char)text->text[at]];
        if (at % 4) {
            data[size++] = (char)(group >> (6 - 2 * (at % 4)));
        }
    }
    return (salt_bytes){data, size};
}

static void put_tagged(salt_buffer_ *out, const char *tag, const char *text) {
    put(out, salt_format("{\"%s\":\"", tag));
    put(out, text);
    put(out, "\"}");
}

static bool is_text(const salt_value *value) {
    return value->type == SALT_TYPE_TEXT && salt_is_utf8_((salt_bytes){value->text, value->size});
}

static bool looks_tagged(const salt_value *map) {
    return map->size == 1 && map->keys[0]->type == SALT_TYPE_TEXT && map->keys[0]->text[0] == '$';
}

static bool put_value(salt_buffer_ *out, const salt_value *value, int depth);

static bool put_collection(salt_buffer_ *out, const salt_value *value, int depth) {
    bool is_map = value->type == SALT_TYPE_MAP;
    bool as_pairs = is_map && looks_tagged(value);
    for (size_t at = 0; is_map && at < value->size; at++) {
        as_pairs = as_pairs || !is_text(value->keys[at]);
    }
    depth += as_pairs ? 3 : 1;
    if (depth >= DEPTH_LIMIT) {
        return false;
    }
    put(out, as_pairs ? "{\"$map\":[[" : is_map ? "{" : "[");
    for (size_t at = 0; at < value->size; at++) {
        put(out, at == 0 ? "" : as_pairs ? "],[" : ",");
        if (is_map && !put_value(out, value->keys[at], depth)) {
            return false;
        }
        put(out, as_pairs ? "," : is_map ? ":" : "");
        if (!put_value(out, value->items[at], depth)) {
            return false;
        }
    }
    put(out, as_pairs ? "]]}" : is_map ? "}" : "]");
    return true;
}

/// False if the value nests too deep.
static bool put_value(salt_buffer_ *out, const salt_value *value, int depth) {
    switch (salt_same_((salt_value *)value)->type) {
    case SALT_TYPE_NULL:
        put(out, "null");
        break;
    case SALT_TYPE_BOOL:
        put(out, value->boolean ? "true" : "false");
        break;
    case SALT_TYPE_INTEGER:
        if (value->integer > EXACT_INTEGER_LIMIT || value->integer < -EXACT_INTEGER_LIMIT) {
            put_tagged(out, "$int", salt_format("%lld", value->integer));
        } else {
            put(out, salt_format("%lld", value->integer));
        }
        break;
    case SALT_TYPE_BIG_INTEGER:
        put_tagged(out, "$int", value->text);
        break;
    case SALT_TYPE_NUMBER:
        if (isfinite(value->number)) {
            put(out, salt_number_text_(value->number));
        } else {
            put_tagged(out, "$float", salt_number_text_(value->number));
        }
        break;
    case SALT_TYPE_TEXT:
    case SALT_TYPE_BYTES:
        if (is_text(value)) {
            put_text(out, salt_as_bytes_(value));
        } else {
            put_tagged(out, "$bytes", to_base64(salt_as_bytes_(value)));
        }
        break;
    case SALT_TYPE_LIST:
    case SALT_TYPE_MAP:
        return put_collection(out, value, depth);
    }
    return true;
}

salt_bytes salt_encode_(const salt_value *value) {
    salt_buffer_ out = {};
    if (!put_value(&out, value, 0)) {
        salt_fail("a value nests %d deep, or contains itself", DEPTH_LIMIT);
    }
    return (salt_bytes){out.data, out.size};
}

salt_bytes salt_encode_as_(const salt_value *value, salt_takes_ wanted, const char *what) {
    return salt_encode_(salt_convert_(value, wanted, what));
}

/// Skips what only separates values, and gives the next character.
static char peek(const char **in) {
    *in += strspn(*in, " \t\r\n,:");
    return **in;
}

static salt_value *read_text(const char **in) {
    const char *start = *in + 1;
    const char *end = start;
    while (*(end += strcspn(end, "\"\\")) == '\\') {
        end += 2;
    }
    *in = end + 1;
    char *text = salt_alloc(end - start);
    size_t size = 0;
    for (const char *at = start; at < end; at++) {
        if (*at != '\\') {
            text[size++] = *at;
        } else if (*++at == 'u') {
            // Nothing beyond ASCII is ever escaped.
            text[size++] = (char)strtol((char[]){at[3], at[4], 0}, nullptr, 16);
            at += 4;
        } else {
            static const char letters[] = "bfnrt";
            const char *letter = strchr(letters, *at);
            text[size++] = (char)(letter ? "\b\f\n\r\t"[letter - letters] : *at);
        }
    }
    return salt_wrap_(SALT_TYPE_TEXT, (salt_bytes){text, size});
}

static salt_value *untagged(const char *tag, const salt_value *content) {
    if (strcmp(tag, "$bytes") == 0) {
        return salt_wrap_(SALT_TYPE_BYTES, from_base64(content));
    }
    if (strcmp(tag, "$int") == 0) {
        return salt_big_integer(content->text);
    }
    if (strcmp(tag, "$float") == 0) {
        return salt_number(strtod(content->text, nullptr));
    }
    salt_value *map = salt_map();
    for (size_t at = 0; at < content->size; at++) {
        salt_set_(map, content->items[at]->items[0], content->items[at]->items[1]);
    }
    return map;
}

static salt_value *read_value(const char **in) {
    char first = peek(in);
    if (first == '"') {
        return read_text(in);
    }
    if (first == '[') {
        salt_value *list = salt_list();
        for (++*in; peek(in) != ']';) {
            salt_push_(list, read_value(in));
        }
        ++*in;
        return list;
    }
    if (first == '{') {
        salt_value *map = salt_map();
        for (++*in; peek(in) != '}';) {
            salt_value *key = read_text(in);
            salt_set_(map, key, read_value(in));
        }
        ++*in;
        return looks_tagged(map) ? untagged(map->keys[0]->text, map->items[0]) : map;
    }
    const char *word = *in;
    *in += strcspn(word, ",]}");
    if (first == 'n') {
        return salt_null();
    }
    if (first == 't' || first == 'f') {
        return salt_bool(first == 't');
    }
    char *end = nullptr;
    int64_t integer = strtoll(word, &end, 10);
    return end == *in ? salt_integer(integer) : salt_number(strtod(word, nullptr));
}

salt_value *salt_decode_(salt_bytes json) {
    return json.size ? read_value(&json.data) : salt_null();
}
