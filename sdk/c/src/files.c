// The host's files, readers and salt:// sources.

#include "internal.h"

#include <string.h>

#define ATTRIBUTES_PARAMETER bool, uint32_t, bool, uint32_t, bool, uint32_t
#define ATTRIBUTES(given) \
    (given).mode.is_set, (given).mode.value, (given).uid.is_set, (given).uid.value, \
        (given).gid.is_set, (given).gid.value

IMPORT("streams", "[method]reader.read") void host_reader_read(uint32_t, uint32_t, void *);
IMPORT("streams", "[method]reader.digest") void host_reader_digest(uint32_t, SLICE, void *);
IMPORT("streams", "[resource-drop]reader") void host_reader_drop(uint32_t);
IMPORT("files", "[method]replacement.write") void host_write(uint32_t, SLICE, void *);
IMPORT("files", "[method]replacement.copy-from") void host_copy_from(uint32_t, uint32_t, void *);
IMPORT("files", "[static]replacement.commit") void host_commit(uint32_t, void *);
IMPORT("files", "[resource-drop]replacement") void host_replacement_drop(uint32_t);
IMPORT("files", "stat") void host_stat(SLICE, bool, void *);
IMPORT("files", "read") void host_read(SLICE, void *);
IMPORT("files", "open") void host_open(SLICE, void *);
IMPORT("files", "list-directory") void host_list_directory(SLICE, void *);
IMPORT("files", "read-link") void host_read_link(SLICE, void *);
IMPORT("files", "real-path") void host_real_path(SLICE, void *);
IMPORT("files", "file-system-usage") void host_usage(SLICE, void *);
IMPORT("files", "replace") void host_replace(SLICE, bool, ATTRIBUTES_PARAMETER, void *);
IMPORT("files", "write-in-place") void host_write_in_place(SLICE, SLICE, bool, void *);
IMPORT("files", "create-directory") void host_create_directory(SLICE, ATTRIBUTES_PARAMETER, void *);
IMPORT("files", "create-symlink") void host_create_symlink(SLICE, SLICE, void *);
IMPORT("files", "create-hard-link") void host_create_hard_link(SLICE, SLICE, void *);
IMPORT("files", "rename") void host_rename(SLICE, SLICE, void *);
IMPORT("files", "remove") void host_remove(SLICE, void *);
IMPORT("files", "remove-tree") void host_remove_tree(SLICE, void *);
IMPORT("files", "set-attributes")
void host_set_attributes(SLICE, bool, ATTRIBUTES_PARAMETER, void *);
IMPORT("files", "set-times") void host_set_times(SLICE, double, double, void *);
IMPORT("files", "cache-directory") void host_cache_directory(void *);
IMPORT("sources", "stat") void host_source_stat(SLICE, void *);
IMPORT("sources", "open") void host_source_open(SLICE, void *);
IMPORT("sources", "list-tree") void host_source_tree(SLICE, void *);
IMPORT("sources", "render") void host_render(bool, SLICE, SLICE, SLICE, SLICE, void *);

struct salt_handle_ {
    /// 0 once it is closed. The host's handles start at 1.
    uint32_t handle;
    void (*drop)(uint32_t);
    struct salt_handle_ *next;
};

struct salt_replacement_ {
    struct salt_handle_ held;
};

/// All that this call has opened.
static struct salt_handle_ *opened;

static void *track(uint32_t handle, void (*drop)(uint32_t)) {
    struct salt_handle_ *tracked = salt_alloc(sizeof *tracked);
    *tracked = (struct salt_handle_){handle, drop, opened};
    opened = tracked;
    return tracked;
}

void salt_close(salt_reader *reader) {
    if (reader->handle) {
        reader->drop(reader->handle);
        reader->handle = 0;
    }
}

void salt_close_all_(void) {
    for (; opened; opened = opened->next) {
        salt_close(opened);
    }
}

static bool is_open(const struct salt_handle_ *tracked) {
    if (!tracked->handle) {
        salt_fail("the module used a reader or a replacement after its end");
    }
    return !salt_failed();
}

salt_reader *salt_reader_(uint32_t handle) {
    return track(handle, host_reader_drop);
}

salt_bytes salt_read(salt_reader *reader, uint32_t limit) {
    bool ready = reader->handle && limit && !salt_failed();
    salt_bytes bytes = HOST(salt_bytes, ready, host_reader_read, reader->handle, limit);
    if (ready && !bytes.size) {
        salt_close(reader);
    }
    return or_empty(bytes);
}

salt_bytes salt_read_all(salt_reader *reader) {
    salt_buffer_ all = {};
    for (salt_bytes piece; (piece = salt_read(reader, 1 << 20)).size;) {
        salt_append_(&all, BYTES(piece));
    }
    return or_empty((salt_bytes){all.data, salt_failed() ? 0 : all.size});
}

const char *salt_read_digest(salt_reader *reader, const char *algorithm) {
    salt_bytes digest = HOST(salt_bytes, is_open(reader) && READY(algorithm), host_reader_digest,
                             reader->handle, TEXT(algorithm));
    salt_close(reader);
    return or_empty(digest).data;
}

salt_metadata salt_stat(const char *path, bool follow) {
    return HOST(salt_metadata, READY(path), host_stat, TEXT(path), follow);
}

salt_bytes salt_read_file(const char *path) {
    return or_empty(HOST(salt_bytes, READY(path), host_read, TEXT(path)));
}

const char *salt_read_text(const char *path) {
    salt_bytes bytes = salt_read_file(path);
    if (strlen(bytes.data) != bytes.size || !salt_is_utf8_(bytes)) {
        salt_fail("%s is not UTF-8 text", path);
        return "";
    }
    return bytes.data;
}

const char *salt_read_text_if_exists(const char *path) {
    if (salt_failed()) {
        return nullptr;
    }
    const char *text = salt_read_text(path);
    return salt_catch_kind(SALT_NOT_FOUND) ? nullptr : text;
}

salt_reader *salt_open(const char *path) {
    return salt_reader_(HOST(uint32_t, READY(path), host_open, TEXT(path)));
}

salt_entries salt_list_directory(const char *path) {
    return HOST(salt_entries, READY(path), host_list_directory, TEXT(path));
}

const char *salt_read_link(const char *path) {
    return or_empty(HOST(salt_bytes, READY(path), host_read_link, TEXT(path))).data;
}

const char *salt_real_path(const char *path) {
    return or_empty(HOST(salt_bytes, READY(path), host_real_path, TEXT(path))).data;
}

salt_usage salt_file_system_usage(const char *path) {
    return HOST(salt_usage, READY(path), host_usage, TEXT(path));
}

const char *salt_cache_directory(void) {
    return or_empty(HOST(salt_bytes, !salt_failed(), host_cache_directory)).data;
}

salt_replacement *salt_replace(const char *path, bool follow, salt_attributes attributes) {
    uint32_t handle =
        HOST(uint32_t, READY(path), host_replace, TEXT(path), follow, ATTRIBUTES(attributes));
    return track(handle, host_replacement_drop);
}

void salt_write(salt_replacement *replacement, salt_bytes bytes) {
    HOST_DO(is_open(&replacement->held), host_write, replacement->held.handle, BYTES(bytes));
}

void salt_copy_from(salt_replacement *replacement, salt_reader *source) {
    HOST_DO(is_open(&replacement->held) && source->handle, host_copy_from, replacement->held.handle,
            source->handle);
    salt_close(source);
}

void salt_commit(salt_replacement *replacement) {
    if (is_open(&replacement->held)) {
        HOST_DO(true, host_commit, replacement->held.handle);
        replacement->held.handle = 0;
    }
    salt_discard(replacement);
}

void salt_discard(salt_replacement *replacement) {
    salt_close(&replacement->held);
}

void salt_write_file(const char *path, salt_bytes bytes, salt_attributes attributes) {
    salt_replacement *replacement = salt_replace(path, true, attributes);
    salt_write(replacement, bytes);
    salt_commit(replacement);
}

void salt_write_text(const char *path, const char *text) {
    if (READY(text)) {
        salt_write_file(path, salt_bytes_of(text), SALT_KEEP);
    }
}

void salt_write_in_place(const char *path, salt_bytes bytes, bool append) {
    HOST_DO(READY(path), host_write_in_place, TEXT(path), BYTES(bytes), append);
}

void salt_create_directory(const char *path, salt_attributes attributes) {
    HOST_DO(READY(path), host_create_directory, TEXT(path), ATTRIBUTES(attributes));
}

void salt_create_symlink(const char *path, const char *target) {
    HOST_DO(READY(path, target), host_create_symlink, TEXT(path), TEXT(target));
}

void salt_create_hard_link(const char *path, const char *target) {
    HOST_DO(READY(path, target), host_create_hard_link, TEXT(path), TEXT(target));
}

void salt_rename(const char *path, const char *new_path) {
    HOST_DO(READY(path, new_path), host_rename, TEXT(path), TEXT(new_path));
}

void salt_remove(const char *path) {
    HOST_DO(READY(path), host_remove, TEXT(path));
}

void salt_remove_tree(const char *path) {
    HOST_DO(READY(path), host_remove_tree, TEXT(path));
}

void salt_set_attributes(const char *path, bool follow, salt_attributes attributes) {
    HOST_DO(READY(path), host_set_attributes, TEXT(path), follow, ATTRIBUTES(attributes));
}

void salt_set_times(const char *path, double accessed, double modified) {
    HOST_DO(READY(path), host_set_times, TEXT(path), accessed, modified);
}

salt_metadata salt_source_stat(const char *url) {
    return HOST(salt_metadata, READY(url), host_source_stat, TEXT(url));
}

salt_reader *salt_source_open(const char *url) {
    return salt_reader_(HOST(uint32_t, READY(url), host_source_open, TEXT(url)));
}

salt_entries salt_source_tree(const char *url) {
    return HOST(salt_entries, READY(url), host_source_tree, TEXT(url));
}

static salt_value *render(bool is_text, const char *name, const char *text, const char *renderer,
                          const salt_value *context) {
    salt_bytes json = salt_encode_as_(context, salt_takes_map_, "a template's context");
    return salt_decode_(HOST(salt_bytes, READY(name, text, renderer), host_render, is_text,
                             TEXT(name), TEXT(text), TEXT(renderer), BYTES(json)));
}

salt_value *salt_render(const char *url, const char *renderer, const salt_value *context) {
    return render(false, url, "", renderer, context);
}

salt_value *salt_render_text(const char *name, const char *text, const char *renderer,
                             const salt_value *context) {
    return render(true, name, text, renderer, context);
}
