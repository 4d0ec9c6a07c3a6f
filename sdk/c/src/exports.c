// The exports of all the worlds. salt-extend keeps those of the module's kinds.

#include "internal.h"

#include <string.h>

#define EXPORT(world, name) \
    __attribute__((export_name("salt:module/" #world \
                               "-functions@1.0.0#" #name))) void *salt_export_##world##_##name
#define SLICE_OF(name) const char *name, size_t name##_size
#define GIVEN(name) or_empty((salt_bytes){name, name##_size})

static salt_function_ *functions;
static salt_function_ **functions_end = &functions;
static const salt_driver *driver;
static int32_t retcode;

void salt_register_(salt_function_ *function) {
    *functions_end = function;
    functions_end = &function->next;
}

void salt_register_driver_(const salt_driver *given) {
    driver = given;
}

const salt_parameter_ *salt_copy_parameters_(const salt_parameter_ *parameters, size_t size) {
    return memcpy(salt_alloc(size), parameters, size);
}

void salt_set_retcode(int32_t code) {
    retcode = code;
}

static salt_outcome *outcome_of(salt_verdict verdict, const char *comment, salt_value *changes) {
    salt_outcome *outcome = salt_alloc(sizeof *outcome);
    *outcome = (salt_outcome){verdict, comment, changes, salt_map()};
    return outcome;
}

salt_outcome *salt_unchanged(const char *comment, ...) {
    FORMAT(text, comment);
    return outcome_of(SALT_VERDICT_SUCCEEDED, text, salt_map());
}

salt_outcome *salt_change(salt_value *changes, const char *would, const char *did) {
    return salt_is_dry_run()
               ? outcome_of(SALT_VERDICT_PENDING, salt_readable_(would).data, changes)
               : outcome_of(SALT_VERDICT_SUCCEEDED, salt_readable_(did).data, changes);
}

bool salt_should_apply(const salt_outcome *change) {
    return change->verdict == SALT_VERDICT_SUCCEEDED && !salt_failed();
}

/// Ends a call with `size` bytes of answer, or with the held error.
static void *answer(const void *value, size_t size) {
    static RESULT(wire_outcome) result;
    const salt_error *error = salt_catch();
    result.failed = error;
    if (error) {
        result.error = (wire_error){error->kind, salt_readable_(error->message)};
    } else if (size) {
        memcpy(&result.ok, value, size);
    }
    salt_leave_();
    return &result;
}

// Describing

typedef enum : uint8_t { REQUIRED, OPTIONAL, REST, EXTRA } parameter_kind;

typedef struct {
    salt_bytes name, doc;
    parameter_kind kind;
    salt_bytes type_name, fallback;
} wire_parameter;

typedef struct {
    salt_bytes name, doc;
    const void *parameters;
    size_t parameter_count;
} wire_signature;

static parameter_kind kind_of(const salt_parameter_ *parameter) {
    if (parameter->takes == salt_takes_rest_ || parameter->takes == salt_takes_extra_) {
        return parameter->takes == salt_takes_rest_ ? REST : EXTRA;
    }
    return parameter->fallback ? OPTIONAL : REQUIRED;
}

static wire_signature signature_of(const salt_function_ *function) {
    salt_buffer_ all = {};
    for (const salt_parameter_ *parameter = function->parameters(); parameter->name; parameter++) {
        wire_parameter described = {
            salt_bytes_of(parameter->name),
            salt_readable_(parameter->doc),
            kind_of(parameter),
            salt_bytes_of(salt_type_name_(parameter->takes)),
            salt_encode_(parameter->fallback),
        };
        salt_append_(&all, (const char *)&described, sizeof described);
    }
    return (wire_signature){salt_bytes_of(function->name), salt_readable_(function->doc), all.data,
                            all.size / sizeof(wire_parameter)};
}

static void *describe(const char *table) {
    salt_enter_();
    struct {
        wire_signature signature;
        bool is_query;
    } operation;
    size_t item_size = strcmp(table, "device") == 0 ? sizeof operation : sizeof(wire_signature);
    salt_buffer_ all = {};
    for (const salt_function_ *function = functions; function; function = function->next) {
        if (strcmp(function->table, table) == 0) {
            operation.signature = signature_of(function);
            operation.is_query = function->is_query;
            salt_append_(&all, (const char *)&operation, item_size);
        }
    }
    static LIST(void) list;
    list.items = all.data;
    list.size = all.size / item_size;
    salt_leave_();
    return &list;
}

// Calling

static void *misfit(const salt_parameter_ *parameter, const char *reason) {
    const char *names = nullptr;
    for (; parameter->name; parameter++) {
        if (kind_of(parameter) != EXTRA) {
            names = names ? salt_format("%s, %s", names, parameter->name) : parameter->name;
        }
    }
    return salt_fail("%s\nhint: it takes %s", reason, names ? names : "no arguments");
}

/// A map from each parameter's name to its argument, bound as Python does.
static salt_value *bind(const salt_parameter_ *parameters, const salt_value *positional,
                        const salt_value *keywords) {
    salt_value *named = salt_map();
    salt_value *rest = salt_list();
    salt_value *extra = salt_map();
    salt_value *bound = salt_map();
    size_t taken = 0;
    bool takes_extra = false;

    for (size_t at = 0; at < keywords->size; at++) {
        const char *keyword = salt_as_text(keywords->keys[at], "");
        const salt_parameter_ *parameter = parameters;
        while (parameter->name &&
               (kind_of(parameter) >= REST || strcmp(parameter->name, keyword) != 0)) {
            parameter++;
        }
        if (parameter->name) {
            // In a list, so that a null can be told from no argument.
            salt_set(named, keyword, salt_list(keywords->items[at]));
        } else {
            salt_set(extra, keywords->keys[at], keywords->items[at]);
        }
    }
    for (const salt_parameter_ *parameter = parameters; parameter->name; parameter++) {
        if (kind_of(parameter) == REST) {
            while (taken < positional->size) {
                salt_push(rest, positional->items[taken++]);
            }
            salt_set(bound, parameter->name, rest);
            continue;
        }
        if (kind_of(parameter) == EXTRA) {
            takes_extra = true;
            salt_set(bound, parameter->name, extra);
            continue;
        }
        const char *what = salt_format("the argument '%s'", parameter->name);
        const salt_value *by_name = salt_get(named, parameter->name);
        salt_value *value = taken < positional->size ? positional->items[taken++] : nullptr;
        if (value && by_name->size) {
            return salt_fail("%s is given both by position and by name", what);
        }
        value = by_name->size ? by_name->items[0] : value;
        if (salt_is_null(value) && parameter->fallback) {
            value = parameter->fallback;
        } else if (value) {
            value = salt_convert_(value, parameter->takes, what);
        } else {
            return misfit(parameters, salt_format("%s is missing", what));
        }
        salt_set(bound, parameter->name, value);
    }
    if (taken < positional->size) {
        size_t surplus = positional->size - taken;
        return misfit(parameters, salt_format("there are too many arguments, by %zu", surplus));
    }
    if (extra->size && !takes_extra) {
        const char *keyword = salt_as_text(extra->keys[0], "");
        return misfit(parameters, salt_format("there is no argument '%s'", keyword));
    }
    return bound;
}

static void *run(const char *table, salt_bytes name, salt_bytes positional, salt_bytes keywords) {
    salt_enter_();
    const salt_function_ *function = functions;
    while (function &&
           (strcmp(function->table, table) != 0 || strcmp(function->name, name.data) != 0)) {
        function = function->next;
    }
    if (!function) {
        return salt_fail_as(SALT_NO_SUCH_FUNCTION, "there is no function '%s'", name.data);
    }
    salt_value *bound =
        bind(function->parameters(), salt_decode_(positional), salt_decode_(keywords));
    const salt_error *error = salt_catch();
    if (error) {
        return salt_fail_as(SALT_INVALID_ARGUMENTS, "%s", error->message);
    }
    retcode = 0;
    void *returned = function->run(bound);
    error = salt_catch();
    if (error) {
        // The function exists, even if one that it called does not.
        bool is_missing = error->kind == SALT_NO_SUCH_FUNCTION;
        return salt_fail_as(is_missing ? SALT_FAILED : error->kind, "%s", error->message);
    }
    return returned;
}

static void *call(const char *table, salt_bytes name, salt_bytes positional, salt_bytes keywords) {
    salt_bytes value = salt_encode_(run(table, name, positional, keywords));
    return answer(&(wire_reply){value, retcode}, sizeof(wire_reply));
}

#define EXPORT_CALLS(world, table) \
    EXPORT(world, describe)(void) { \
        return describe(table); \
    } \
    EXPORT(world, call)(SLICE_OF(name), SLICE_OF(positional), SLICE_OF(keywords)) { \
        return call(table, GIVEN(name), GIVEN(positional), GIVEN(keywords)); \
    }

EXPORT_CALLS(execution, "execution")
EXPORT_CALLS(runner, "runner")

EXPORT(state, describe)(void) {
    return describe("state");
}

EXPORT(state, apply)(SLICE_OF(name), SLICE_OF(arguments)) {
    const salt_outcome *outcome = run("state", GIVEN(name), salt_bytes_of("[]"), GIVEN(arguments));
    if (!outcome) {
        salt_fail("the state returned no outcome");
        return answer(nullptr, 0);
    }
    wire_outcome sent = {
        outcome->verdict,
        salt_encode_as_(outcome->changes, salt_takes_map_, "the changes"),
        salt_readable_(outcome->comment),
        salt_encode_as_(outcome->extra, salt_takes_map_, "the outcome's extra"),
    };
    return answer(&sent, sizeof sent);
}

// Devices

static void *connect(salt_bytes id, salt_bytes settings) {
    salt_enter_();
    if (driver->connect) {
        driver->connect(id.data, salt_decode_(settings));
    }
    return answer(nullptr, 0);
}

static void *ping(void) {
    salt_enter_();
    if (driver->ping) {
        driver->ping();
    }
    return answer(nullptr, 0);
}

/// The export has no answer for an error to go in.
static void disconnect(void) {
    salt_enter_();
    if (driver->disconnect) {
        driver->disconnect();
    }
    const salt_error *error = salt_catch();
    if (error) {
        salt_log(SALT_WARNING, "cannot disconnect: %s", error->message);
    }
    salt_leave_();
}

static void *grains(void) {
    salt_enter_();
    salt_value *found = driver->grains ? driver->grains() : nullptr;
    salt_bytes json = salt_encode_as_(found, salt_takes_map_, "the grains");
    return answer(&json, sizeof json);
}

#define EXPORT_DRIVER(world) \
    EXPORT_CALLS(world, "device") \
    EXPORT(world, connect)(SLICE_OF(id), SLICE_OF(settings)) { \
        return connect(GIVEN(id), GIVEN(settings)); \
    } \
    __attribute__((export_name("salt:module/" #world "-functions@1.0.0#disconnect"))) void \
    salt_export_##world##_disconnect(void) { \
        disconnect(); \
    }

#define EXPORT_DEVICE(world) \
    EXPORT_DRIVER(world) \
    EXPORT(world, ping)(void) { \
        return ping(); \
    } \
    EXPORT(world, grains)(void) { \
        return grains(); \
    }

EXPORT_DEVICE(proxy)
EXPORT_DEVICE(resource)
EXPORT_DRIVER(cloud)

EXPORT(resource, discover)(SLICE_OF(settings)) {
    salt_enter_();
    salt_value *found = driver->discover ? driver->discover(salt_decode_(GIVEN(settings)))
                                         : salt_fail("SALT_RESOURCE() has no .discover");
    found = salt_same_(salt_convert_(found, salt_takes_map_, "the discovered devices"));
    wire_pairs devices = {salt_alloc(found->size * sizeof(wire_pair)), found->size};
    for (size_t at = 0; at < found->size; at++) {
        devices.items[at] = (wire_pair){
            salt_as_bytes_(salt_convert_(found->keys[at], salt_takes_text_, "a device's id")),
            salt_encode_as_(found->items[at], salt_takes_map_, "a device's settings"),
        };
    }
    return answer(&devices, sizeof devices);
}
