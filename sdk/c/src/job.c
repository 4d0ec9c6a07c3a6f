// The job, the other modules and the log.

#include "internal.h"

IMPORT("job", "is-dry-run") bool host_is_dry_run(void);
IMPORT("job", "grain") void host_grain(SLICE, void *);
IMPORT("job", "pillar") void host_pillar(SLICE, void *);
IMPORT("job", "config") void host_config(SLICE, void *);
IMPORT("job", "call") void host_call(SLICE, SLICE, SLICE, void *);
IMPORT("job", "apply") void host_apply(SLICE, SLICE, void *);
IMPORT("job", "has-function") bool host_has_function(SLICE);
IMPORT("job", "send-event") void host_send_event(SLICE, SLICE, void *);
IMPORT("log", "write") void host_log(salt_level, SLICE);

bool salt_is_dry_run(void) {
    return host_is_dry_run();
}

static salt_value *look_up(void (*store)(SLICE, void *), const char *key) {
    return salt_decode_(HOST(wire_optional_text, READY(key), store, TEXT(key)).value);
}

salt_value *salt_grain(const char *key) {
    return look_up(host_grain, key);
}

salt_value *salt_pillar(const char *key) {
    return look_up(host_pillar, key);
}

salt_value *salt_config(const char *key) {
    return look_up(host_config, key);
}

salt_reply salt_call(const char *function, const salt_value *positional,
                     const salt_value *keywords) {
    salt_bytes list = salt_encode_as_(positional, salt_takes_list_, "the positional arguments");
    salt_bytes map = salt_encode_as_(keywords, salt_takes_map_, "the keywords");
    wire_reply reply =
        HOST(wire_reply, READY(function), host_call, TEXT(function), BYTES(list), BYTES(map));
    return (salt_reply){salt_decode_(reply.value), reply.retcode};
}

salt_outcome *salt_apply(const char *function, const salt_value *arguments) {
    salt_bytes map = salt_encode_as_(arguments, salt_takes_map_, "a state's arguments");
    wire_outcome given =
        HOST(wire_outcome, READY(function), host_apply, TEXT(function), BYTES(map));
    salt_outcome *outcome = salt_alloc(sizeof *outcome);
    *outcome = salt_failed()
                   ? (salt_outcome){SALT_VERDICT_FAILED, "", salt_map(), salt_map()}
                   : (salt_outcome){given.verdict, or_empty(given.comment).data,
                                    salt_decode_(given.changes), salt_decode_(given.extra)};
    return outcome;
}

bool salt_has_function(const char *function) {
    return READY(function) && host_has_function(TEXT(function));
}

void salt_send_event(const char *tag, const salt_value *data) {
    salt_bytes json = salt_encode_(data);
    HOST_DO(READY(tag), host_send_event, TEXT(tag), BYTES(json));
}

void salt_log(salt_level level, const char *format, ...) {
    FORMAT(text, format);
    salt_bytes message = salt_readable_(text);
    host_log(level, BYTES(message));
}
