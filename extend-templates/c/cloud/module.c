#include <salt.h>

// The SDK's memory lasts for one call, so all that is needed later is kept by name. A real driver
// would keep the provider's endpoint and credentials.
static void connect(const char *, salt_value *settings) {
    salt_remember("location", salt_text(salt_as_text(salt_get(settings, "location"), "here")));
    salt_remember("machines", salt_map());
}

SALT_CLOUD(.connect = connect);

SALT_CLOUD_QUERY(list_nodes, "Lists the machines by name.") {
    return salt_recall("machines");
}

SALT_CLOUD_QUERY(avail_images, "Lists what a profile's `image` may be.") {
    return salt_map("debian", salt_map("id", "debian"));
}

SALT_CLOUD_QUERY(avail_sizes, "Lists what a profile's `size` may be.") {
    return salt_map("small", salt_map("id", "small"));
}

SALT_CLOUD_QUERY(avail_locations, "Lists what `location` may be.") {
    salt_value *location = salt_recall("location");
    return salt_map(location, salt_map("id", location));
}

SALT_CLOUD_OPERATION(create, "Asks for a machine, and returns it without waiting for it to start.",
                     SALT_TEXT(name, "Its name."),
                     SALT_TEXT(token, "The same when a request is repeated."),
                     SALT_MAP(settings, "The machine's profile, over its provider's config.")) {
    salt_value *machines = salt_recall("machines");
    salt_value *machine = salt_get(machines, name);
    if (!salt_is_null(machine)) {
        bool is_repeated = salt_equal(salt_get(machine, "id"), salt_text(token));
        return is_repeated ? machine : salt_fail("%s already exists", name);
    }
    if (!salt_equal(salt_get(settings, "image"), salt_text("debian"))) {
        // This kind of error tells salt-cloud that nothing was created.
        return salt_fail_as(SALT_INVALID_ARGUMENTS, "the image must be debian");
    }
    machine = salt_map("id", token, "image", "debian", "size", "small", "state", "running");
    salt_set(machine, "private_ips", salt_list());
    salt_set(machine, "public_ips", salt_as_list(salt_get(settings, "ssh_host")));
    salt_set(machines, name, machine);
    salt_remember("machines", machines);
    return machine;
}

SALT_CLOUD_OPERATION(destroy, "Destroys a machine.", SALT_TEXT(name, "Its name.")) {
    salt_value *machines = salt_recall("machines");
    if (salt_is_null(salt_get(machines, name))) {
        return salt_fail("there is no machine %s", name);
    }
    salt_value *others = salt_map();
    for (size_t at = 0; at < machines->size; at++) {
        if (!salt_equal(machines->keys[at], salt_text(name))) {
            salt_set(others, machines->keys[at], machines->items[at]);
        }
    }
    salt_remember("machines", others);
    return salt_bool(true);
}
