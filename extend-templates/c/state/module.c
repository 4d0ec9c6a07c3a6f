#include <salt.h>
#include <string.h>

SALT_STATE(greeted, "Keeps a greeting in the module's cache.", SALT_TEXT(name, "Whom to greet.")) {
    // If a host call fails, the later ones do nothing and the state fails with that error.
    const char *path = salt_format("%s/greeting", salt_cache_directory());
    const char *old = salt_read_text_if_exists(path);
    const char *greeting = salt_format("Hello, %s", name);
    if (old && strcmp(old, greeting) == 0) {
        return salt_unchanged("%s is greeted", name);
    }
    salt_outcome *change =
        salt_change(salt_map("old", old, "new", greeting), salt_format("%s would be greeted", name),
                    salt_format("Greeted %s", name));
    if (salt_should_apply(change)) {
        salt_write_text(path, greeting);
    }
    return change;
}
