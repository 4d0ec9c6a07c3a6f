// Declaring a module's functions. The macros that it uses settle which kinds of module it is.
#pragma once

#include "value.h"

/// `SALT_FUNCTION(name, "Its documentation.", PARAMETER...) { ... }` returns a `salt_value *`.
#define SALT_FUNCTION(name, ...) \
    SALT_DEFINE_(salt_value, execution, name, #name, false, __VA_ARGS__)
/// Likewise, for the master.
#define SALT_RUNNER(name, ...) SALT_DEFINE_(salt_value, runner, name, #name, false, __VA_ARGS__)
/// Likewise, and returns a `salt_outcome *`.
#define SALT_STATE(name, ...) SALT_DEFINE_(salt_outcome, state, name, #name, false, __VA_ARGS__)
/// The function `module.name` of a proxy's or a resource's device, which may change the device.
#define SALT_OPERATION(module, name, ...) \
    SALT_DEFINE_(salt_value, device, module##_##name, #module "." #name, false, __VA_ARGS__)
/// One that only looks, and so runs in a dry run too.
#define SALT_QUERY(module, name, ...) \
    SALT_DEFINE_(salt_value, device, module##_##name, #module "." #name, true, __VA_ARGS__)
/// The same two for a cloud, whose operations have plain names such as `create`.
#define SALT_CLOUD_OPERATION(name, ...) \
    SALT_DEFINE_(salt_value, device, name, #name, false, __VA_ARGS__)
#define SALT_CLOUD_QUERY(name, ...) SALT_DEFINE_(salt_value, device, name, #name, true, __VA_ARGS__)

/// Each parameter is `(name, "Its documentation.")`, and is optional if a default follows.
#define SALT_TEXT(...) SALT_PARAMETER_(const char *, text, salt_text, __VA_ARGS__)
#define SALT_BYTES(...) SALT_PARAMETER_(salt_bytes, bytes, salt_text, __VA_ARGS__)
#define SALT_INTEGER(...) SALT_PARAMETER_(int64_t, integer, salt_integer, __VA_ARGS__)
#define SALT_NUMBER(...) SALT_PARAMETER_(double, number, salt_number, __VA_ARGS__)
#define SALT_BOOL(...) SALT_PARAMETER_(bool, boolean, salt_bool, __VA_ARGS__)
#define SALT_ANY(...) SALT_PARAMETER_(salt_value *, any, salt_same_, __VA_ARGS__)
/// One item alone stands for a list of it.
#define SALT_LIST(...) SALT_PARAMETER_(salt_value *, list, salt_same_, __VA_ARGS__)
#define SALT_MAP(...) SALT_PARAMETER_(salt_value *, map, salt_same_, __VA_ARGS__)
/// A list of the remaining positional arguments, like Python's `*args`.
#define SALT_REST(name, doc) SALT_PARAMETER_(salt_value *, rest, salt_same_, name, doc)
/// A map of the remaining keywords, like Python's `**kwargs`. It comes last.
#define SALT_EXTRA(name, doc) SALT_PARAMETER_(salt_value *, extra, salt_same_, name, doc)

/// Gives this call a return code, for a failure that still has a value to show.
void salt_set_retcode(int32_t retcode);

// States

typedef enum : uint8_t {
    SALT_VERDICT_SUCCEEDED,
    SALT_VERDICT_FAILED,
    /// Something would change, but this is a dry run.
    SALT_VERDICT_PENDING,
} salt_verdict;

typedef struct {
    salt_verdict verdict;
    const char *comment;
    /// A map of what changed or would change.
    salt_value *changes;
    /// A map of further keys for the state's return, such as `warnings`.
    salt_value *extra;
} salt_outcome;

/// All was already as described.
SALT_PRINTF_(1) salt_outcome *salt_unchanged(const char *comment, ...);
/// A change that is needed, with its comments for a dry run and for a real one.
salt_outcome *salt_change(salt_value *changes, const char *would, const char *did);
/// Whether the state is now to make the change: false in a dry run.
bool salt_should_apply(const salt_outcome *change);

// Devices

/// Any of these may be left out, but for a resource's `discover`.
typedef struct {
    /// A map from each device's id to its settings, for this type's entry in the pillar.
    salt_value *(*discover)(salt_value *settings);
    void (*connect)(const char *id, salt_value *settings);
    /// Fails if the device does not answer.
    void (*ping)(void);
    /// A map.
    salt_value *(*grains)(void);
    void (*disconnect)(void);
} salt_driver;

/// `SALT_PROXY(.connect = log_in, .grains = grains);`
#define SALT_PROXY(...) SALT_DRIVER_(proxy, __VA_ARGS__)
#define SALT_RESOURCE(...) SALT_DRIVER_(resource, __VA_ARGS__)
/// A cloud has only `connect`, which gets the provider's name and config, and `disconnect`.
#define SALT_CLOUD(...) SALT_DRIVER_(cloud, __VA_ARGS__)

// What the macros above are made of

typedef enum : uint8_t {
    salt_takes_text_,
    salt_takes_bytes_,
    salt_takes_integer_,
    salt_takes_number_,
    salt_takes_boolean_,
    salt_takes_any_,
    salt_takes_list_,
    salt_takes_map_,
    salt_takes_rest_,
    salt_takes_extra_,
} salt_takes_;

typedef struct {
    const char *name;
    const char *doc;
    salt_takes_ takes;
    /// NULL if the parameter is required.
    salt_value *fallback;
} salt_parameter_;

typedef struct salt_function_ {
    const char *table;
    const char *name;
    const char *doc;
    bool is_query;
    /// Ends with one that has no name.
    const salt_parameter_ *(*parameters)(void);
    void *(*run)(const salt_value *bound);
    struct salt_function_ *next;
} salt_function_;

void salt_register_(salt_function_ *function);
void salt_register_driver_(const salt_driver *driver);
const salt_parameter_ *salt_copy_parameters_(const salt_parameter_ *parameters, size_t size);
salt_bytes salt_as_bytes_(const salt_value *value);

#define SALT_TAKE_text(value) salt_as_text(value, nullptr)
#define SALT_TAKE_bytes(value) salt_as_bytes_(value)
#define SALT_TAKE_integer(value) salt_as_integer(value, 0)
#define SALT_TAKE_number(value) salt_as_number(value, 0)
#define SALT_TAKE_boolean(value) salt_as_bool(value, false)
#define SALT_TAKE_any(value) value
#define SALT_TAKE_list(value) value
#define SALT_TAKE_map(value) value
#define SALT_TAKE_rest(value) value
#define SALT_TAKE_extra(value) value

// A parameter is its three forms: in the C function, in the description, and in the call.
#define SALT_PARAMETER_(type, takes, make, name, doc, ...) \
    ([[maybe_unused]] type name, \
     ((salt_parameter_){#name, doc, salt_takes_##takes##_, \
                        SALT_FIRST_(__VA_OPT__(make(__VA_ARGS__), ) nullptr)}), \
     SALT_TAKE_##takes(salt_get(bound_, #name)))
#define SALT_FIRST_(first, ...) first
#define SALT_DECLARED_(parameter) , SALT_FIRST_ parameter
#define SALT_DESCRIBED_(parameter) SALT_SECOND_ parameter,
#define SALT_SECOND_(first, second, third) second
#define SALT_PASSED_(parameter) , SALT_THIRD_ parameter
#define SALT_THIRD_(first, second, third) third

// salt-extend reads the names of these exports to learn the module's kinds.
#define SALT_ANNOUNCE_(name) __attribute__((constructor, export_name("salt-kind " name)))

#define SALT_DEFINE_(returned, table, symbol, name, is_query, doc, ...) \
    static returned *salt_body_##table##_##symbol(int SALT_EACH_(SALT_DECLARED_, __VA_ARGS__)); \
    static const salt_parameter_ *salt_parameters_##table##_##symbol(void) { \
        const salt_parameter_ parameters[] = {SALT_EACH_(SALT_DESCRIBED_, __VA_ARGS__){}}; \
        return salt_copy_parameters_(parameters, sizeof parameters); \
    } \
    static void *salt_run_##table##_##symbol([[maybe_unused]] const salt_value *bound_) { \
        return salt_body_##table##_##symbol(0 SALT_EACH_(SALT_PASSED_, __VA_ARGS__)); \
    } \
    SALT_ANNOUNCE_(#table " " name) void salt_announce_##table##_##symbol(void) { \
        static salt_function_ function = {#table, \
                                          name, \
                                          doc, \
                                          is_query, \
                                          salt_parameters_##table##_##symbol, \
                                          salt_run_##table##_##symbol, \
                                          nullptr}; \
        salt_register_(&function); \
    } \
    static returned *salt_body_##table##_##symbol(int SALT_EACH_(SALT_DECLARED_, __VA_ARGS__))

#define SALT_DRIVER_(kind, ...) \
    static const salt_driver salt_driver_ = {__VA_ARGS__}; \
    SALT_ANNOUNCE_(#kind " driver") void salt_announce_driver_(void) { \
        salt_register_driver_(&salt_driver_); \
    } \
    static_assert(true)
