// Programs, accounts, time, hashes and regular expressions.

#include "internal.h"

#include <string.h>

typedef struct {
    wire_texts argv;
    wire_optional_text directory;
    salt_environment environment;
    wire_pairs variables;
    wire_optional_text user, group;
    salt_optional umask;
    salt_bytes input;
    bool merge_errors;
    OPTION(double) timeout;
} wire_command;

typedef OPTION(salt_user) wire_user;
typedef struct {
    bool is_set;
    salt_bytes name;
    uint32_t gid;
    wire_texts members;
} wire_group;
typedef LIST(uint32_t) wire_ids;

IMPORT("processes", "run") void host_run(const wire_command *, void *);
IMPORT("processes", "start") void host_start(const wire_command *, void *);
IMPORT("processes", "which") void host_which(SLICE, wire_optional_text *);
IMPORT("processes", "variables") void host_variables(wire_pairs *);
IMPORT("processes", "set-variable") void host_set_variable(SLICE, bool, SLICE, void *);
IMPORT("accounts", "find-user") void host_find_user(bool, uintptr_t, size_t, void *);
IMPORT("accounts", "find-group") void host_find_group(bool, uintptr_t, size_t, void *);
IMPORT("accounts", "groups-of") void host_groups_of(SLICE, void *);
IMPORT("accounts", "own-ids") void host_own_ids(salt_ids *);
IMPORT("system", "now") double host_now(void);
IMPORT("system", "format-time") void host_format_time(double, SLICE, bool, void *);
IMPORT("system", "sleep") void host_sleep(double, void *);
IMPORT("system", "random-bytes") void host_random_bytes(uint16_t, salt_bytes *);
IMPORT("system", "digest") void host_digest(SLICE, SLICE, void *);
IMPORT("regex", "find") void host_regex_find(SLICE, SLICE, uint32_t, void *);
IMPORT("regex", "replace") void host_regex_replace(SLICE, SLICE, SLICE, uint32_t, void *);
IMPORT("regex", "escape") void host_regex_escape(SLICE, salt_bytes *);

static salt_bytes text_of(const salt_value *value, const char *what) {
    return salt_as_bytes_(salt_convert_(value, salt_takes_text_, what));
}

salt_value *salt_texts_(wire_texts texts) {
    salt_value *list = salt_list();
    for (size_t at = 0; at < texts.size; at++) {
        salt_push(list, salt_wrap_(SALT_TYPE_TEXT, texts.items[at]));
    }
    return list;
}

wire_pairs salt_pairs_(const salt_value *map, const char *what) {
    map = salt_same_(salt_convert_(map, salt_takes_map_, salt_format("the %s", what)));
    wire_pairs pairs = {salt_alloc(map->size * sizeof(wire_pair)), map->size};
    const char *each = salt_format("each of the %s", what);
    for (size_t at = 0; at < map->size; at++) {
        pairs.items[at] = (wire_pair){text_of(map->keys[at], each), text_of(map->items[at], each)};
    }
    return pairs;
}

static wire_optional_text optional(const char *text) {
    return (wire_optional_text){text && READY(text), salt_bytes_of(text)};
}

static wire_command lowered(salt_command command) {
    const salt_value *words = salt_convert_(command.argv, salt_takes_list_, "argv");
    wire_texts argv = {salt_alloc(words->size * sizeof(salt_bytes)), words->size};
    for (size_t at = 0; at < words->size; at++) {
        argv.items[at] = text_of(words->items[at], "each word of a command");
    }
    return (wire_command){
        .argv = argv,
        .directory = optional(command.directory),
        .environment = command.environment,
        .variables = salt_pairs_(command.variables, "variables"),
        .user = optional(command.user),
        .group = optional(command.group),
        .umask = command.umask,
        .input = command.input,
        .merge_errors = command.merge_errors,
        .timeout = {command.timeout != 0, command.timeout},
    };
}

salt_output salt_run(salt_command command) {
    wire_command sent = lowered(command);
    salt_output output = HOST(salt_output, !salt_failed(), host_run, &sent);
    output.status = salt_failed() ? -1 : output.status;
    output.output = or_empty(output.output);
    output.errors = or_empty(output.errors);
    return output;
}

uint32_t salt_start(salt_command command) {
    wire_command sent = lowered(command);
    return HOST(uint32_t, !salt_failed(), host_start, &sent);
}

const char *salt_which(const char *program) {
    wire_optional_text path = {};
    if (READY(program)) {
        host_which(TEXT(program), &path);
    }
    return path.value.data;
}

salt_value *salt_variables(void) {
    wire_pairs pairs = {};
    host_variables(&pairs);
    salt_value *map = salt_map();
    for (size_t at = 0; at < pairs.size; at++) {
        salt_set(map, pairs.items[at].name.data, or_empty(pairs.items[at].value).data);
    }
    return map;
}

void salt_set_variable(const char *name, const char *value) {
    wire_optional_text given = optional(value);
    HOST_DO(READY(name), host_set_variable, TEXT(name), given.is_set, BYTES(given.value));
}

static const salt_user *user_of(wire_user found) {
    return found.is_set ? memcpy(salt_alloc(sizeof found.value), &found.value, sizeof found.value)
                        : nullptr;
}

const salt_user *salt_find_user(const char *name) {
    return user_of(
        HOST(wire_user, READY(name), host_find_user, false, (uintptr_t)name, strlen(name)));
}

const salt_user *salt_find_user_by_id(uint32_t uid) {
    return user_of(HOST(wire_user, !salt_failed(), host_find_user, true, uid, 0));
}

static const salt_group *group_of(wire_group found) {
    if (!found.is_set) {
        return nullptr;
    }
    salt_group *group = salt_alloc(sizeof *group);
    *group = (salt_group){found.name.data, found.gid, salt_texts_(found.members)};
    return group;
}

const salt_group *salt_find_group(const char *name) {
    return group_of(
        HOST(wire_group, READY(name), host_find_group, false, (uintptr_t)name, strlen(name)));
}

const salt_group *salt_find_group_by_id(uint32_t gid) {
    return group_of(HOST(wire_group, !salt_failed(), host_find_group, true, gid, 0));
}

salt_value *salt_groups_of(const char *user) {
    wire_ids ids = HOST(wire_ids, READY(user), host_groups_of, TEXT(user));
    salt_value *list = salt_list();
    for (size_t at = 0; at < ids.size; at++) {
        salt_push(list, ids.items[at]);
    }
    return list;
}

salt_ids salt_own_ids(void) {
    salt_ids ids = {};
    host_own_ids(&ids);
    return ids;
}

double salt_now(void) {
    return host_now();
}

const char *salt_format_time(double time, const char *format, bool utc) {
    return or_empty(HOST(salt_bytes, READY(format), host_format_time, time, TEXT(format), utc))
        .data;
}

void salt_sleep(double seconds) {
    HOST_DO(!salt_failed(), host_sleep, seconds);
}

salt_bytes salt_random_bytes(uint16_t count) {
    salt_bytes bytes = {};
    host_random_bytes(count, &bytes);
    return or_empty(bytes);
}

const char *salt_digest(const char *algorithm, salt_bytes bytes) {
    return or_empty(HOST(salt_bytes, READY(algorithm), host_digest, TEXT(algorithm), BYTES(bytes)))
        .data;
}

salt_matches salt_regex_find(const char *pattern, const char *text, uint32_t limit) {
    return HOST(salt_matches, READY(pattern, text), host_regex_find, TEXT(pattern), TEXT(text),
                limit);
}

salt_replaced salt_regex_replace(const char *pattern, const char *text, const char *replacement,
                                 uint32_t limit) {
    salt_replaced replaced =
        HOST(salt_replaced, READY(pattern, text, replacement), host_regex_replace, TEXT(pattern),
             TEXT(text), TEXT(replacement), limit);
    replaced.text = replaced.size ? replaced.text : "";
    return replaced;
}

const char *salt_regex_escape(const char *text) {
    salt_bytes pattern = {};
    if (READY(text)) {
        host_regex_escape(TEXT(text), &pattern);
    }
    return or_empty(pattern).data;
}
