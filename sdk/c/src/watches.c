// What happens to files.

#include "internal.h"

IMPORT("watches", "new-watcher") void host_new_watcher(void *);
IMPORT("watches", "[method]watcher.add") void host_watch(uint32_t, SLICE, SLICE, void *);
IMPORT("watches", "[method]watcher.take") void host_take_changes(uint32_t, double, void *);
IMPORT("watches", "[resource-drop]watcher") void host_watcher_drop(uint32_t);

static bool is_open(salt_watcher watcher) {
    if (!watcher.handle_) {
        salt_fail("the module used a watcher that is not open");
    }
    return !salt_failed();
}

salt_watcher salt_new_watcher(void) {
    return HOST(salt_watcher, !salt_failed(), host_new_watcher);
}

void salt_watch(salt_watcher watcher, const char *path, const salt_watch_kind *kinds,
                size_t count) {
    HOST_DO(is_open(watcher) && READY(path), host_watch, watcher.handle_, TEXT(path), kinds, count);
}

salt_file_changes salt_take_changes(salt_watcher watcher, double timeout) {
    return HOST(salt_file_changes, is_open(watcher), host_take_changes, watcher.handle_, timeout);
}

void salt_close_watcher(salt_watcher *watcher) {
    if (watcher->handle_) {
        host_watcher_drop(watcher->handle_);
        watcher->handle_ = 0;
    }
}
