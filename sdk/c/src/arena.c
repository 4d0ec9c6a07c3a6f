// The memory and the error of the running call.

#include "internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = alignof(max_align_t), BLOCK_SIZE = 32 * 1024 };

typedef struct block {
    struct block *next;
    alignas(ALIGNMENT) char data[];
} block;

static block *blocks;
static char *unused;
static size_t unused_size;
static bool has_returned;
static salt_error *held;

IMPORT("log", "explain-crash") void host_explain_crash(SLICE);

void salt_crash_(const char *reason) {
    host_explain_crash(TEXT(reason));
    __builtin_trap();
}

// The build points assert() here, so that the user sees what failed.
[[noreturn]] void salt_assert_failed_(const char *test, const char *file, int line,
                                      const char *function) {
    // A module's function is known by the name that its author gave.
    const char *body = "salt_body_";
    if (strncmp(function, body, strlen(body)) == 0) {
        function = strchr(function + strlen(body), '_') + 1;
    }
    const char *reason =
        salt_format("assert(%s) failed in %s at %s:%d", test, function, file, line);
    salt_crash_(salt_readable_(reason).data);
}

void *salt_lasting_(size_t size) {
    void *memory = calloc(1, size);
    if (!memory) {
        salt_crash_("it ran out of memory");
    }
    return memory;
}

static char *add_block(size_t size) {
    block *added = salt_lasting_(sizeof(block) + size);
    added->next = blocks;
    blocks = added;
    return added->data;
}

void *salt_alloc(size_t size) {
    if (size > PTRDIFF_MAX) {
        salt_crash_("it asked for more than 2 GiB at once");
    }
    // At least one byte more than asked for, so that every string ends with a NUL.
    size = (size + ALIGNMENT) & -(size_t)ALIGNMENT;
    if (size > BLOCK_SIZE / 4) {
        return add_block(size);
    }
    if (size > unused_size) {
        unused = add_block(BLOCK_SIZE);
        unused_size = BLOCK_SIZE;
    }
    unused_size -= size;
    return unused + unused_size;
}

void salt_enter_(void) {
    if (!has_returned) {
        return;
    }
    while (blocks) {
        block *next = blocks->next;
        free(blocks);
        blocks = next;
    }
    unused_size = 0;
    held = nullptr;
    has_returned = false;
}

void salt_leave_(void) {
    salt_close_all_();
    has_returned = true;
}

// The host puts a call's arguments here before the call starts.
__attribute__((export_name("cabi_realloc"))) void *salt_realloc_(void *old, size_t old_size, size_t,
                                                                 size_t size) {
    salt_enter_();
    void *memory = salt_alloc(size);
    return old_size ? memcpy(memory, old, old_size < size ? old_size : size) : memory;
}

// WASI's adapter keeps its stack and its state from call to call.
__attribute__((export_name("cabi_realloc_adapter"))) void *
salt_adapter_realloc_(void *, size_t, size_t, size_t size) {
    return salt_lasting_(size);
}

salt_bytes salt_copy_(const char *data, size_t size) {
    return size ? (salt_bytes){memcpy(salt_alloc(size), data, size), size} : (salt_bytes){"", 0};
}

salt_bytes salt_bytes_of(const char *text) {
    return text ? (salt_bytes){text, strlen(text)} : (salt_bytes){"", 0};
}

void salt_append_(salt_buffer_ *buffer, const char *data, size_t size) {
    if (!buffer->data || size > buffer->capacity - buffer->size) {
        buffer->capacity = 2 * buffer->size + size + 64;
        char *larger = salt_alloc(buffer->capacity);
        buffer->data = buffer->data ? memcpy(larger, buffer->data, buffer->size) : larger;
    }
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
}

const char *salt_vformat_(const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(nullptr, 0, format, again);
    va_end(again);
    if (size < 0) {
        salt_crash_("printf refused a format");
    }
    char *text = salt_alloc(size);
    vsnprintf(text, size + 1, format, arguments);
    return text;
}

const char *salt_format(const char *format, ...) {
    FORMAT(text, format);
    return text;
}

void *salt_fail_as(salt_error_kind kind, const char *format, ...) {
    if (!held) {
        FORMAT(message, format);
        held = salt_alloc(sizeof *held);
        *held = (salt_error){kind, message};
    }
    return nullptr;
}

bool salt_failed(void) {
    return held;
}

const salt_error *salt_catch(void) {
    const salt_error *error = held;
    held = nullptr;
    return error;
}

bool salt_catch_kind(salt_error_kind kind) {
    return held && held->kind == kind && salt_catch();
}
