// Memory, errors and values.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define SALT_PRINTF_(at) __attribute__((format(printf, at, (at) + 1)))

// Memory

/// Zeroed memory that lasts until the module's function returns. Never NULL.
void *salt_alloc(size_t size);
/// As sprintf, into such memory.
SALT_PRINTF_(1) const char *salt_format(const char *format, ...);

/// Those that the SDK hands out are followed by a NUL, so `data` serves as a C string too.
typedef struct {
    const char *data;
    size_t size;
} salt_bytes;

/// The bytes of a C string, without its NUL.
salt_bytes salt_bytes_of(const char *text);

// Errors

typedef enum : uint8_t {
    SALT_NO_SUCH_FUNCTION,
    SALT_INVALID_ARGUMENTS,
    SALT_DENIED,
    SALT_NOT_FOUND,
    SALT_ALREADY_EXISTS,
    SALT_TIMED_OUT,
    SALT_FAILED,
} salt_error_kind;

typedef struct {
    salt_error_kind kind;
    const char *message;
} salt_error;

/// Holds an error, unless one is held. Gives NULL, for `return salt_fail(...)`.
SALT_PRINTF_(2) void *salt_fail_as(salt_error_kind kind, const char *format, ...);
#define salt_fail(...) salt_fail_as(SALT_FAILED, __VA_ARGS__)
/// Whether an error is held.
bool salt_failed(void);
/// Takes the held error, so that host calls work again. NULL if there is none.
const salt_error *salt_catch(void);
/// Takes the held error only if it is of this kind, and says whether it was.
bool salt_catch_kind(salt_error_kind kind);

// Values

typedef enum : uint8_t {
    SALT_TYPE_NULL,
    SALT_TYPE_BOOL,
    SALT_TYPE_INTEGER,
    /// Beyond 64 bits. Its digits are in `text`.
    SALT_TYPE_BIG_INTEGER,
    SALT_TYPE_NUMBER,
    SALT_TYPE_TEXT,
    SALT_TYPE_BYTES,
    SALT_TYPE_LIST,
    SALT_TYPE_MAP,
} salt_type;

/// Any Salt value. The SDK takes NULL for null, and hands out a real null in its place.
typedef struct salt_value salt_value;
struct salt_value {
    salt_type type;
    /// The bytes of `text`, or the entries of a list or a map.
    size_t size;
    union {
        bool boolean;
        int64_t integer;
        double number;
        /// Of text, bytes or a big integer. A NUL follows it.
        const char *text;
        struct {
            salt_value **items;
            /// Of a map, in order: `keys[i]` leads to `items[i]`.
            salt_value **keys;
            size_t capacity_;
            size_t *index_;
        };
    };
};

salt_value *salt_null(void);
salt_value *salt_bool(bool boolean);
salt_value *salt_integer(int64_t integer);
salt_value *salt_unsigned(uint64_t integer);
/// An integer of any size, from its decimal digits.
salt_value *salt_big_integer(const char *digits);
salt_value *salt_number(double number);
/// Copies the text. NULL gives null. Text that is not UTF-8 leaves the module as bytes.
salt_value *salt_text(const char *text);
/// Copies the bytes.
salt_value *salt_binary(salt_bytes bytes);

/// The value of a C expression, by its type. A comparison is an int in C: cast it to bool.
#define salt_of(expression) \
    _Generic((expression), \
        salt_value *: salt_same_, \
        void *: salt_same_, \
        typeof(nullptr): salt_same_, \
        bool: salt_bool, \
        char *: salt_text, \
        const char *: salt_text, \
        salt_bytes: salt_binary, \
        float: salt_number, \
        double: salt_number, \
        unsigned long long: salt_unsigned, \
        default: salt_integer)(expression)

/// `salt_list(1, "two", value)`, of up to 64 expressions.
#define salt_list(...) salt_collect_(SALT_TYPE_LIST, SALT_VALUES_(__VA_ARGS__))
/// `salt_map("port", 80, "name", name)`, of up to 32 pairs.
#define salt_map(...) salt_collect_(SALT_TYPE_MAP, SALT_VALUES_(__VA_ARGS__))
/// Adds to the end of a list.
#define salt_push(list, item) salt_push_(list, salt_of(item))
/// Sets a key of a map. A new key goes last.
#define salt_set(map, key, item) salt_set_(map, salt_of(key), salt_of(item))
/// What a key of a map leads to. Null if it has no such key, or is no map.
#define salt_get(map, key) salt_get_(map, salt_of(key))

/// The order of a map's keys does not count.
bool salt_equal(const salt_value *one, const salt_value *other);
bool salt_is_null(const salt_value *value);

/// These convert as arguments are converted. Null gives `otherwise`, and so does a wrong type,
/// which is an error.
const char *salt_as_text(const salt_value *value, const char *otherwise);
int64_t salt_as_integer(const salt_value *value, int64_t otherwise);
double salt_as_number(const salt_value *value, double otherwise);
bool salt_as_bool(const salt_value *value, bool otherwise);
/// Null gives an empty list, and one item alone a list of it.
salt_value *salt_as_list(salt_value *value);

/// Keeps a copy of a value for later calls of this instance.
void salt_remember(const char *name, const salt_value *value);
/// A copy of what was last remembered under the name, or null.
salt_value *salt_recall(const char *name);

// What the macros above are made of

salt_value *salt_same_(salt_value *value);
salt_value *salt_collect_(salt_type type, salt_value *const *values);
void salt_push_(salt_value *list, salt_value *item);
void salt_set_(salt_value *map, salt_value *key, salt_value *item);
salt_value *salt_get_(const salt_value *map, const salt_value *key);

#define SALT_VALUES_(...) ((salt_value *[]){SALT_EACH_(SALT_VALUE_, __VA_ARGS__) nullptr})
#define SALT_VALUE_(expression) salt_of(expression),

// Applies a macro to each argument. Each scan of the text unrolls one more step.
#define SALT_EACH_(macro, ...) __VA_OPT__(SALT_SCAN64_(SALT_STEP_(macro, __VA_ARGS__)))
#define SALT_STEP_(macro, first, ...) \
    macro(first) __VA_OPT__(SALT_AGAIN_ SALT_PARENTHESES_(macro, __VA_ARGS__))
#define SALT_AGAIN_() SALT_STEP_
#define SALT_PARENTHESES_ ()
#define SALT_SCAN64_(...) SALT_SCAN16_(SALT_SCAN16_(SALT_SCAN16_(SALT_SCAN16_(__VA_ARGS__))))
#define SALT_SCAN16_(...) SALT_SCAN4_(SALT_SCAN4_(SALT_SCAN4_(SALT_SCAN4_(__VA_ARGS__))))
#define SALT_SCAN4_(...) SALT_SCAN_(SALT_SCAN_(SALT_SCAN_(SALT_SCAN_(__VA_ARGS__))))
#define SALT_SCAN_(...) __VA_ARGS__
