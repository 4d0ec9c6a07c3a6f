// What the SDK promises beyond the conformance module.
#include <salt.h>
#include <stdio.h>
#include <string.h>

SALT_FUNCTION(held, "Goes on after an error.") {
    const char *path = salt_format("%s/written", salt_cache_directory());
    salt_read_text(salt_format("%s/missing", salt_cache_directory()));
    salt_write_text(path, "never");
    bool caught = salt_catch_kind(SALT_NOT_FOUND);
    return salt_list(caught, salt_stat(path, true).exists);
}

SALT_FUNCTION(not_utf8, "Gives the host bad text.") {
    salt_grain("\xff");
    return salt_list(salt_catch()->message, "\xc0\x80");
}

SALT_FUNCTION(cycle, "Returns a list that holds itself.") {
    salt_value *list = salt_list();
    salt_push(list, list);
    return list;
}

SALT_FUNCTION(many, "Fills a large map.") {
    salt_value *map = salt_map();
    for (int key = 0; key < 100000; key++) {
        salt_set(map, key % 50000, key);
    }
    return salt_list(map->size, salt_get(map, 7), salt_equal(map, map));
}

SALT_FUNCTION(waste, "Leaves memory and open files behind, and uses WASI.") {
    static int calls;
    const char *path = salt_format("%s/file", salt_cache_directory());
    salt_write_text(path, "text");
    for (int opened = 0; opened < 40; opened++) {
        salt_open(path);
    }
    memset(salt_alloc(12 << 20), 1, 12 << 20);
    return salt_list(++calls, (bool)fopen("/etc/passwd", "r"));
}
