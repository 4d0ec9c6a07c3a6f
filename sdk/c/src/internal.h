// What the SDK's files share.
//
// On wasm32 a C struct lies in memory as the component model lays a record, so the SDK declares the
// host's functions itself, and the host writes its answers straight into the arena.
#pragma once

#include <salt.h>
#include <stdarg.h>

// The arena

/// Each export starts with this, and ends with salt_leave_(). Its answer stays until the next one.
void salt_enter_(void);
void salt_leave_(void);
/// As malloc, but it stops the module when memory runs out.
void *salt_lasting_(size_t size);
salt_bytes salt_copy_(const char *data, size_t size);
const char *salt_vformat_(const char *format, va_list arguments);
[[noreturn]] void salt_crash_(const char *reason);

/// Sets `text` to what a variadic function's `format` and further arguments say.
#define FORMAT(text, format) \
    va_list arguments; \
    va_start(arguments, format); \
    const char *text = salt_vformat_(format, arguments); \
    va_end(arguments)

typedef struct {
    char *data;
    size_t size, capacity;
} salt_buffer_;

void salt_append_(salt_buffer_ *buffer, const char *data, size_t size);

// Text and values

bool salt_is_utf8_(salt_bytes bytes);
/// With `?` for each byte that is not UTF-8, for messages.
salt_bytes salt_readable_(const char *text);
/// Does not copy the bytes, which a NUL must follow.
salt_value *salt_wrap_(salt_type type, salt_bytes bytes);
const char *salt_number_text_(double number);
/// NULL, with the error held, if the value cannot be what is wanted. `what` names it there.
salt_value *salt_convert_(const salt_value *value, salt_takes_ wanted, const char *what);
const char *salt_type_name_(salt_takes_ takes);

salt_bytes salt_encode_(const salt_value *value);
/// As a list or as a map, with NULL for an empty one.
salt_bytes salt_encode_as_(const salt_value *value, salt_takes_ wanted, const char *what);
salt_value *salt_decode_(salt_bytes json);

// The host

typedef struct {
    salt_error_kind kind;
    salt_bytes message;
} wire_error;

typedef struct {
    salt_bytes value;
    int32_t retcode;
} wire_reply;

typedef struct {
    salt_verdict verdict;
    salt_bytes changes, comment, extra;
} wire_outcome;

#define RESULT(type) \
    struct { \
        bool failed; \
        union { \
            type ok; \
            wire_error error; \
        }; \
    }
#define OPTION(type) \
    struct { \
        bool is_set; \
        type value; \
    }
#define LIST(type) \
    struct { \
        type *items; \
        size_t size; \
    }

typedef OPTION(salt_bytes) wire_optional_text;
typedef LIST(salt_bytes) wire_texts;
typedef struct {
    salt_bytes name, value;
} wire_pair;
typedef LIST(wire_pair) wire_pairs;

#define IMPORT(interface, name) \
    __attribute__((import_module("salt:module/" interface "@1.0.0"), import_name(name)))
/// A string or a list as a parameter, and a C string or bytes as its argument.
#define SLICE const void *, size_t
#define TEXT(text) (text), __builtin_strlen(text)
#define BYTES(bytes) (bytes).data, (bytes).size

/// Whether no error is held and these C strings can go to the host, which traps on bad UTF-8.
#define READY(...) \
    salt_ready_((const char *[]){__VA_ARGS__}, \
                sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *))
bool salt_ready_(const char *const *texts, size_t count);

/// The answer of a host function that can fail. It is all zero if it fails or is not `ready`.
#define HOST(type, ready, function, ...) \
    ({ \
        RESULT(type) result_ = {}; \
        if (ready) { \
            function(__VA_ARGS__ __VA_OPT__(, ) & result_); \
        } \
        if (result_.failed) { \
            salt_fail_as(result_.error.kind, "%s", result_.error.message.data); \
        } \
        result_.failed ? (type){} : result_.ok; \
    })
#define HOST_DO(...) (void)HOST(bool, __VA_ARGS__)

static inline salt_bytes or_empty(salt_bytes bytes) {
    return bytes.size ? bytes : (salt_bytes){"", 0};
}

/// Takes a reader that the host has given, or 0 for none.
salt_reader *salt_reader_(uint32_t handle);
void salt_close_all_(void);
salt_value *salt_texts_(wire_texts texts);
/// A map of text as the host takes it.
wire_pairs salt_pairs_(const salt_value *map, const char *what);
