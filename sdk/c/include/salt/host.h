// The host calls. wit/ says what each does and which permission it needs.
//
// A call that fails holds its error and gives something empty that is safe to use: "", zero, an
// empty list. The fields of the records that the host fills lie as the component model lays them.
#pragma once

#include "module.h"
#include "value.h"

/// A number that may be left out: `.mode = SALT_SOME(0644)`.
typedef struct {
    bool is_set;
    uint32_t value;
} salt_optional;
#define SALT_SOME(value) ((salt_optional){true, value})

// The job

bool salt_is_dry_run(void);
/// A key is a path such as `nginx:port`, or "" for everything. Null if it is not set.
salt_value *salt_grain(const char *key);
salt_value *salt_pillar(const char *key);
salt_value *salt_config(const char *key);

typedef struct {
    salt_value *value;
    int32_t retcode;
} salt_reply;

/// Calls an execution function with a list and a map, either of which may be NULL.
salt_reply salt_call(const char *function, const salt_value *positional,
                     const salt_value *keywords);
salt_outcome *salt_apply(const char *function, const salt_value *arguments);
bool salt_has_function(const char *function);
void salt_send_event(const char *tag, const salt_value *data);

typedef enum : uint8_t { SALT_TRACE, SALT_DEBUG, SALT_INFO, SALT_WARNING, SALT_ERROR } salt_level;
/// It works while an error is held, too.
SALT_PRINTF_(2) void salt_log(salt_level level, const char *format, ...);

// Readers, which are closed at their end, or else when the module's function returns

typedef struct salt_handle_ salt_reader;

/// Up to `limit` bytes. None is the end.
salt_bytes salt_read(salt_reader *reader, uint32_t limit);
salt_bytes salt_read_all(salt_reader *reader);
/// The hash of all that is left.
const char *salt_read_digest(salt_reader *reader, const char *algorithm);
void salt_close(salt_reader *reader);

// Files

typedef enum : uint8_t {
    SALT_FILE,
    SALT_DIRECTORY,
    SALT_SYMLINK,
    SALT_BLOCK_DEVICE,
    SALT_CHARACTER_DEVICE,
    SALT_FIFO,
    SALT_SOCKET,
} salt_file_kind;

typedef struct {
    /// False if nothing is there.
    bool exists;
    alignas(8) salt_file_kind kind;
    uint64_t size;
    uint32_t mode, uid, gid;
    double accessed, modified, changed;
    uint64_t device, inode, links;
} salt_metadata;

typedef struct {
    salt_optional mode, uid, gid;
} salt_attributes;
/// Attributes that stay as they are, or get the system's default.
#define SALT_KEEP ((salt_attributes){})

typedef struct {
    const char *name;
    size_t name_size;
    salt_file_kind kind;
    alignas(4) bool has_target;
    /// Where a link points, or NULL.
    const char *target;
    size_t target_size;
} salt_entry;

typedef struct {
    const salt_entry *items;
    size_t size;
} salt_entries;

typedef struct {
    uint64_t total_bytes, free_bytes, available_bytes, total_inodes, free_inodes;
} salt_usage;

salt_metadata salt_stat(const char *path, bool follow);
salt_bytes salt_read_file(const char *path);
/// Fails unless the file is UTF-8 with no NUL.
const char *salt_read_text(const char *path);
/// Likewise, but NULL if there is no such file.
const char *salt_read_text_if_exists(const char *path);
salt_reader *salt_open(const char *path);
salt_entries salt_list_directory(const char *path);
const char *salt_read_link(const char *path);
const char *salt_real_path(const char *path);
salt_usage salt_file_system_usage(const char *path);
const char *salt_cache_directory(void);

/// These two replace a file in one step.
void salt_write_text(const char *path, const char *text);
void salt_write_file(const char *path, salt_bytes bytes, salt_attributes attributes);
void salt_write_in_place(const char *path, salt_bytes bytes, bool append);
void salt_create_directory(const char *path, salt_attributes attributes);
void salt_create_symlink(const char *path, const char *target);
void salt_create_hard_link(const char *path, const char *target);
void salt_rename(const char *path, const char *new_path);
void salt_remove(const char *path);
void salt_remove_tree(const char *path);
void salt_set_attributes(const char *path, bool follow, salt_attributes attributes);
void salt_set_times(const char *path, double accessed, double modified);

/// A file's new content. It is dropped if the module's function returns before it is committed.
typedef struct salt_replacement_ salt_replacement;

salt_replacement *salt_replace(const char *path, bool follow, salt_attributes attributes);
void salt_write(salt_replacement *replacement, salt_bytes bytes);
void salt_copy_from(salt_replacement *replacement, salt_reader *source);
void salt_commit(salt_replacement *replacement);
void salt_discard(salt_replacement *replacement);

// What happens to files

typedef enum : uint8_t {
    SALT_WATCH_ACCESSED,
    SALT_WATCH_ATTRIBUTES,
    SALT_WATCH_OPENED,
    SALT_WATCH_MODIFIED,
    SALT_WATCH_CLOSED_AFTER_WRITING,
    SALT_WATCH_CLOSED_WITHOUT_WRITING,
    SALT_WATCH_CREATED,
    SALT_WATCH_DELETED,
    SALT_WATCH_MOVED_FROM,
    SALT_WATCH_MOVED_TO,
    SALT_WATCH_DELETED_ITSELF,
    SALT_WATCH_MOVED_ITSELF,
    SALT_WATCH_OVERFLOW,
} salt_watch_kind;

typedef struct {
    salt_watch_kind kind;
    /// The watched path as it was given, or an entry of it.
    const char *path;
    size_t path_size;
    bool is_directory;
} salt_file_change;

typedef struct {
    const salt_file_change *items;
    size_t size;
} salt_file_changes;

/// It gathers changes until salt_close_watcher(), also between calls.
typedef struct {
    uint32_t handle_;
} salt_watcher;

salt_watcher salt_new_watcher(void);
/// Watches a file, or a directory and its entries, for `count` kinds of change.
void salt_watch(salt_watcher watcher, const char *path, const salt_watch_kind *kinds, size_t count);
/// Some of the changes, oldest first. With none, it waits up to `timeout` seconds.
salt_file_changes salt_take_changes(salt_watcher watcher, double timeout);
void salt_close_watcher(salt_watcher *watcher);

// salt:// files and templates

salt_metadata salt_source_stat(const char *url);
salt_reader *salt_source_open(const char *url);
salt_entries salt_source_tree(const char *url);
/// `context` is a map, or NULL.
salt_value *salt_render(const char *url, const char *renderer, const salt_value *context);
salt_value *salt_render_text(const char *name, const char *text, const char *renderer,
                             const salt_value *context);

// Programs

typedef enum : uint8_t {
    SALT_ENVIRONMENT_FIXED,
    SALT_ENVIRONMENT_INHERITED,
    SALT_ENVIRONMENT_EMPTY,
} salt_environment;

/// Only `argv` is needed.
typedef struct {
    /// A list: the program and its arguments. No shell reads them.
    const salt_value *argv;
    const char *directory;
    salt_environment environment;
    /// A map.
    const salt_value *variables;
    const char *user;
    const char *group;
    salt_optional umask;
    salt_bytes input;
    bool merge_errors;
    /// In seconds, or 0 for none.
    double timeout;
} salt_command;

typedef struct {
    uint32_t pid;
    /// The exit code, or minus the signal that ended the program. -1 if it could not be run.
    int32_t status;
    salt_bytes output, errors;
    bool timed_out;
} salt_output;

/// A status other than 0 is no error.
salt_output salt_run(salt_command command);
/// Starts a program that outlives the job, and gives its process id.
uint32_t salt_start(salt_command command);
/// NULL if there is no such program.
const char *salt_which(const char *program);
/// A map.
salt_value *salt_variables(void);
/// NULL removes the variable.
void salt_set_variable(const char *name, const char *value);

// Users and groups. NULL is none.

typedef struct {
    const char *name;
    size_t name_size;
    uint32_t uid, gid;
    const char *gecos;
    size_t gecos_size;
    const char *home;
    size_t home_size;
    const char *shell;
    size_t shell_size;
} salt_user;

typedef struct {
    const char *name;
    uint32_t gid;
    /// A list of names.
    salt_value *members;
} salt_group;

typedef struct {
    uint32_t uid, gid;
} salt_ids;

const salt_user *salt_find_user(const char *name);
const salt_user *salt_find_user_by_id(uint32_t uid);
const salt_group *salt_find_group(const char *name);
const salt_group *salt_find_group_by_id(uint32_t gid);
/// A list of group ids.
salt_value *salt_groups_of(const char *user);
salt_ids salt_own_ids(void);

// Time, randomness and hashes

double salt_now(void);
const char *salt_format_time(double time, const char *format, bool utc);
void salt_sleep(double seconds);
salt_bytes salt_random_bytes(uint16_t count);
const char *salt_digest(const char *algorithm, salt_bytes bytes);

// Regular expressions, in Python's syntax. A limit of 0 is none.

typedef struct {
    /// False for a group that took no part.
    bool matched;
    uint32_t start, end;
} salt_span;

/// The whole match, and then its groups.
typedef struct {
    const salt_span *items;
    size_t size;
} salt_match;

typedef struct {
    const salt_match *items;
    size_t size;
} salt_matches;

typedef struct {
    const char *text;
    size_t size;
    uint32_t count;
} salt_replaced;

salt_matches salt_regex_find(const char *pattern, const char *text, uint32_t limit);
salt_replaced salt_regex_replace(const char *pattern, const char *text, const char *replacement,
                                 uint32_t limit);
const char *salt_regex_escape(const char *text);

// The network

/// Only `url` is needed.
typedef struct {
    const char *url;
    /// GET by default.
    const char *method;
    /// A map.
    const salt_value *headers;
    salt_bytes body;
    /// PEM, to trust in place of the machine's certificate authorities.
    const char *certificates;
    bool trust_anyone;
    /// The seconds that the server may stay silent: 60 by default.
    double timeout;
} salt_request;

typedef struct {
    uint16_t status;
    /// A map, by lower-case name. The values of a repeated header are joined by newlines.
    salt_value *headers;
    salt_reader *body;
} salt_response;

/// A status such as 404 is no error.
salt_response salt_http(salt_request request);

typedef enum : uint8_t { SALT_TCP, SALT_UDP } salt_protocol;

/// It lasts until salt_disconnect(), so that a driver can keep one in a static variable.
typedef struct {
    uint32_t handle_;
} salt_connection;

salt_connection salt_connect(salt_protocol protocol, const char *host, uint16_t port,
                             double timeout);
void salt_send(salt_connection connection, salt_bytes bytes);
/// What has arrived, or one datagram. None is the end.
salt_bytes salt_receive(salt_connection connection, uint32_t limit);
void salt_disconnect(salt_connection *connection);
/// A list of IP addresses.
salt_value *salt_resolve(const char *host);

typedef struct {
    const char *name;
    size_t name_size;
    const char *address;
    size_t address_size;
    uint8_t prefix_length;
    alignas(4) bool has_broadcast;
    /// Or NULL.
    const char *broadcast;
    size_t broadcast_size;
} salt_address;

typedef struct {
    const salt_address *items;
    size_t size;
} salt_addresses;

salt_addresses salt_local_addresses(void);
