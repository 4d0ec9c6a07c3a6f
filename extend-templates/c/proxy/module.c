#include <salt.h>

// A real driver would keep its connection here.
static int64_t brightness;

static void connect(const char *id, salt_value *settings) {
    // The SDK's memory lasts for one call, so the id is kept by name.
    salt_remember("id", salt_text(id));
    brightness = salt_as_integer(salt_get(settings, "level"), 0);
}

static salt_value *grains(void) {
    return salt_map("model", "lamp", "serial", salt_recall("id"));
}

SALT_PROXY(.connect = connect, .grains = grains);

SALT_QUERY({{name}}, level, "Tells how bright the lamp is.") {
    return salt_integer(brightness);
}

SALT_OPERATION({{name}}, dim, "Sets how bright the lamp is.", SALT_INTEGER(level, "From 0 to 100.")) {
    if (level < 0 || level > 100) {
        return salt_fail("the level must be from 0 to 100");
    }
    salt_value *changes = salt_map("old", brightness, "new", level);
    brightness = level;
    return changes;
}
