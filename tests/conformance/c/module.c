// The conformance module. ../README.md says what each function does.

#include <assert.h>
#include <salt.h>
#include <string.h>

static const char *join(const char *directory, const char *name) {
    return salt_format("%s/%s", directory, name);
}

static salt_value *names_of(salt_entries entries) {
    salt_value *names = salt_list();
    for (size_t at = 0; at < entries.size; at++) {
        salt_push(names, entries.items[at].name);
    }
    return names;
}

static bool same(const char *one, const char *other) {
    return strcmp(one, other) == 0;
}

SALT_FUNCTION(echo, "Returns its argument.", SALT_ANY(value, "Anything.")) {
    return value;
}

SALT_FUNCTION(lookup, "Returns a key of the pillar.", SALT_TEXT(key, "The key.")) {
    return salt_pillar(key);
}

SALT_FUNCTION(kinds, "Names the types in a list of the pillar.", SALT_TEXT(key, "Its key.")) {
    static const char *const names[] = {
        [SALT_TYPE_NULL] = "null",       [SALT_TYPE_BOOL] = "bool",    [SALT_TYPE_INTEGER] = "int",
        [SALT_TYPE_BIG_INTEGER] = "int", [SALT_TYPE_NUMBER] = "float", [SALT_TYPE_TEXT] = "text",
        [SALT_TYPE_BYTES] = "bytes",     [SALT_TYPE_LIST] = "list",    [SALT_TYPE_MAP] = "map",
    };
    salt_value *values = salt_as_list(salt_pillar(key));
    salt_value *kinds = salt_list();
    for (size_t at = 0; at < values->size; at++) {
        salt_push(kinds, names[values->items[at]->type]);
    }
    return kinds;
}

SALT_FUNCTION(keys, "Lists a map's keys.", SALT_MAP(value, "The map.")) {
    salt_value *keys = salt_list();
    for (size_t at = 0; at < value->size; at++) {
        salt_push(keys, value->keys[at]);
    }
    return keys;
}

SALT_FUNCTION(large, "Passes a long text through the host.", SALT_INTEGER(size, "Its length.")) {
    char *text = memset(salt_alloc(size + 1), 'x', size);
    salt_value *echoed = salt_call("conformance.echo", salt_list(text), nullptr).value;
    salt_bytes bytes = salt_bytes_of(salt_as_text(echoed, ""));
    return salt_list(bytes.size, salt_digest("sha256", bytes));
}

SALT_FUNCTION(greet, "Greets someone.", SALT_TEXT(who, "Whom to greet."),
              SALT_INTEGER(times, "How often.", 1), SALT_BOOL(loud, "Whether to shout.", false)) {
    const char *text = "";
    for (int64_t done = 0; done < times; done++) {
        text = salt_format("%sHello, %s%s", text, who, loud ? "!" : ".");
    }
    return salt_text(text);
}

SALT_FUNCTION(gather, "Returns any arguments.", SALT_REST(rest, "By position."),
              SALT_EXTRA(extra, "By name.")) {
    return salt_list(rest, extra);
}

SALT_FUNCTION(fail, "Fails.", SALT_TEXT(message, "Why.")) {
    return salt_fail("%s", message);
}

SALT_FUNCTION(crash, "Crashes.") {
    assert(!"on purpose");
    return nullptr;
}

SALT_FUNCTION(exit_with, "Sets the return code.", SALT_INTEGER(retcode, "The code.")) {
    salt_set_retcode((int32_t)retcode);
    return salt_text("leaving");
}

static const char *caught(void) {
    static const char *const names[SALT_FAILED + 1] = {
        [SALT_DENIED] = "denied",
        [SALT_NOT_FOUND] = "not-found",
        [SALT_ALREADY_EXISTS] = "already-exists",
    };
    const salt_error *error = salt_catch();
    return error ? names[error->kind] : nullptr;
}

SALT_FUNCTION(errors, "Catches the host's errors.") {
    salt_value *kinds = salt_list();
    const char *cache = salt_cache_directory();
    salt_pillar("secret");
    salt_push(kinds, caught());
    salt_read_file(join(cache, "missing"));
    salt_push(kinds, caught());
    salt_create_directory(cache, SALT_KEEP);
    salt_push(kinds, caught());
    return kinds;
}

SALT_FUNCTION(job, "Uses the job.") {
    salt_log(SALT_DEBUG, "the conformance module runs");
    salt_send_event("conformance/ran", salt_map());
    salt_reply reply = salt_call("conformance.exit_with", nullptr, salt_map("retcode", 3));
    salt_value *found = salt_map();
    salt_set(found, "dry_run", salt_is_dry_run());
    salt_set(found, "grain", salt_grain("conformance:colour"));
    salt_set(found, "no_grain", salt_grain("conformance:missing"));
    salt_set(found, "config", salt_config("id"));
    salt_set(found, "call", salt_list(reply.value, reply.retcode));
    salt_set(found, "apply",
             salt_apply("test.succeed_without_changes", salt_map("name", "x"))->comment);
    salt_set(found, "has_function",
             salt_list(salt_has_function("test.ping"), salt_has_function("test.missing")));
    return found;
}

SALT_FUNCTION(files, "Uses files.") {
    const char *work = join(salt_cache_directory(), "work");
    const char *a = join(work, "a");
    const char *b = join(work, "b");
    const char *c = join(work, "c");
    const char *link = join(work, "link");
    salt_value *found = salt_map();

    salt_create_directory(work, SALT_KEEP);
    salt_write_text(a, "one");
    salt_write_in_place(a, salt_bytes_of("two"), true);
    salt_set(found, "read", salt_read_text(a));

    salt_reader *reader = salt_open(a);
    const char *start = salt_read(reader, 3).data;
    salt_replacement *copy = salt_replace(b, true, SALT_KEEP);
    salt_copy_from(copy, reader);
    salt_commit(copy);
    salt_rename(b, c);
    salt_set(found, "copy", salt_list(start, salt_read_digest(salt_open(c), "sha256")));

    salt_set_attributes(a, true, (salt_attributes){.mode = SALT_SOME(0600)});
    salt_set_times(a, 1000, 2000);
    salt_create_hard_link(join(work, "hard"), a);
    salt_metadata stat = salt_stat(a, true);
    salt_set(found, "stat", salt_list(stat.size, stat.mode, (int64_t)stat.modified, stat.links));
    salt_set(found, "missing", (bool)!salt_stat(b, true).exists);

    salt_create_symlink(link, a);
    salt_set(found, "link", same(salt_read_link(link), a));
    salt_set(found, "real_path", same(salt_real_path(link), salt_real_path(a)));
    salt_set(found, "names", names_of(salt_list_directory(work)));
    salt_set(found, "has_space", (bool)salt_file_system_usage(work).total_bytes);

    salt_remove(c);
    salt_remove_tree(work);
    salt_set(found, "removed", (bool)!salt_stat(work, true).exists);
    return found;
}

SALT_FUNCTION(sources, "Uses the file roots.") {
    const char *own = "salt://_modules/conformance.wasm";
    salt_value *found = salt_map();
    salt_set(found, "exists",
             salt_list(salt_source_stat(own).exists, salt_source_stat("salt://missing").exists));
    salt_set(found, "start", salt_read(salt_source_open(own), 4));
    salt_set(found, "names", names_of(salt_source_tree("salt://_modules")));
    salt_set(found, "rendered",
             salt_render_text("sum", "sum: {{ a + 1 }}", "jinja|yaml", salt_map("a", 2)));
    return found;
}

SALT_FUNCTION(processes, "Runs programs.") {
    salt_output cat =
        salt_run((salt_command){.argv = salt_list("cat"), .input = salt_bytes_of("fed")});
    salt_output printenv = salt_run((salt_command){
        .argv = salt_list("printenv", "CONFORMANCE"),
        .variables = salt_map("CONFORMANCE", "given"),
    });
    salt_set_variable("CONFORMANCE", "set");
    salt_value *found = salt_map();
    salt_set(found, "cat", salt_list(cat.status, cat.output.data));
    salt_set(found, "printenv", printenv.output.data);
    salt_set(found, "variable", salt_get(salt_variables(), "CONFORMANCE"));
    salt_set(found, "started", (bool)salt_start((salt_command){.argv = salt_list("true")}));
    salt_set(found, "which",
             salt_list((bool)salt_which("cat"), (bool)salt_which("no-such-program")));
    return found;
}

SALT_FUNCTION(accounts, "Looks up users and groups.") {
    const salt_user *root = salt_find_user("root");
    const salt_group *group = salt_find_group_by_id(0);
    if (!root || !group) {
        return salt_fail("there is no root");
    }
    salt_value *groups = salt_groups_of("root");
    bool in_group = false;
    for (size_t at = 0; at < groups->size; at++) {
        in_group = in_group || groups->items[at]->integer == 0;
    }
    bool nobody = !salt_find_user("no-such-user");
    bool own = salt_own_ids().uid == salt_stat(salt_cache_directory(), true).uid;
    return salt_map("uid", root->uid, "group", group->name, "in_group", in_group, "nobody", nobody,
                    "own", own);
}

SALT_FUNCTION(system, "Uses time, randomness and hashes.") {
    double before = salt_now();
    salt_sleep(0.01);
    salt_value *found = salt_map();
    salt_set(found, "now", (bool)(salt_now() > before));
    salt_set(found, "time", salt_format_time(86400, "%Y-%m-%d", true));
    salt_set(found, "random", salt_random_bytes(16).size);
    salt_set(found, "digest", salt_digest("md5", salt_bytes_of("abc")));
    return found;
}

SALT_FUNCTION(regex, "Uses regular expressions.") {
    salt_matches matches = salt_regex_find("(a)(x)?\\d", "é a1", 0);
    salt_value *found = salt_list();
    for (size_t at = 0; at < matches.size; at++) {
        salt_value *spans = salt_list();
        for (size_t group = 0; group < matches.items[at].size; group++) {
            salt_span span = matches.items[at].items[group];
            salt_push(spans, span.matched ? salt_list(span.start, span.end) : nullptr);
        }
        salt_push(found, spans);
    }
    salt_replaced replaced = salt_regex_replace("a(\\d)", "a1 a2", "b\\1", 1);
    return salt_map("found", found, "replaced", salt_list(replaced.text, replaced.count), "escaped",
                    salt_regex_escape("a.b"));
}

SALT_FUNCTION(network, "Uses HTTP and sockets.", SALT_INTEGER(port, "The server's port.")) {
    const char *url = salt_format("http://127.0.0.1:%lld/hello.txt", port);
    salt_response response = salt_http((salt_request){.url = url});
    salt_value *found = salt_map();
    salt_set(found, "status", response.status);
    salt_set(found, "length", salt_get(response.headers, "content-length"));
    salt_set(found, "body", salt_read_all(response.body).data);

    salt_connection connection = salt_connect(SALT_TCP, "127.0.0.1", port, 30);
    salt_send(connection, salt_bytes_of("GET /hello.txt HTTP/1.0\r\n\r\n"));
    salt_set(found, "socket", salt_receive(connection, 4).data);
    salt_disconnect(&connection);

    salt_set(found, "resolved", salt_resolve("127.0.0.1"));
    salt_addresses local = salt_local_addresses();
    bool loopback = false;
    for (size_t at = 0; at < local.size; at++) {
        loopback = loopback || same(local.items[at].address, "127.0.0.1");
    }
    salt_set(found, "loopback", loopback);
    return found;
}

SALT_FUNCTION(watches, "Watches a directory.") {
    static const salt_watch_kind kinds[] = {SALT_WATCH_CREATED, SALT_WATCH_DELETED,
                                            SALT_WATCH_DELETED_ITSELF};
    static const char *const words[SALT_WATCH_OVERFLOW + 1] = {
        [SALT_WATCH_CREATED] = "created",
        [SALT_WATCH_DELETED] = "deleted",
        [SALT_WATCH_DELETED_ITSELF] = "deleted-itself",
    };
    const char *watched = join(salt_cache_directory(), "watched");
    salt_create_directory(watched, SALT_KEEP);
    salt_watcher watcher = salt_new_watcher();
    salt_watch(watcher, watched, kinds, 3);
    salt_create_directory(join(watched, "a"), SALT_KEEP);
    salt_remove_tree(watched);
    salt_file_changes changes = salt_take_changes(watcher, 30);
    salt_close_watcher(&watcher);
    salt_value *found = salt_list();
    for (size_t at = 0; at < changes.size; at++) {
        salt_file_change change = changes.items[at];
        const char *name = strrchr(change.path, '/') + 1;
        salt_push(found, salt_list(words[change.kind], name, change.is_directory));
    }
    return found;
}

SALT_FUNCTION(datagrams, "Uses UDP.", SALT_INTEGER(port, "The server's port.")) {
    salt_connection connection = salt_connect(SALT_UDP, "127.0.0.1", port, 30);
    salt_send(connection, salt_bytes_of("one"));
    salt_send(connection, salt_bytes_of("two"));
    salt_value *answers = salt_list(salt_receive(connection, 100).data);
    salt_push(answers, salt_receive(connection, 100).data);
    salt_disconnect(&connection);
    return answers;
}

SALT_FUNCTION(fetch, "Uses HTTPS.", SALT_TEXT(url, "What to get."),
              SALT_BOOL(anyone, "Whether to trust any server.", false)) {
    salt_response response = salt_http((salt_request){
        .url = url,
        .certificates = salt_as_text(salt_pillar("conformance"), nullptr),
        .trust_anyone = anyone,
    });
    return salt_text(salt_read_all(response.body).data);
}

SALT_STATE(kept, "Keeps a text in the cache.", SALT_TEXT(name, "The text.")) {
    const char *path = join(salt_cache_directory(), "kept");
    const char *old = salt_read_text_if_exists(path);
    if (old && same(old, name)) {
        return salt_unchanged("%s is kept", name);
    }
    salt_outcome *change =
        salt_change(salt_map("old", old, "new", name), salt_format("%s would be kept", name),
                    salt_format("Kept %s", name));
    if (salt_should_apply(change)) {
        salt_write_text(path, name);
    }
    return change;
}

SALT_STATE(broken, "Fails.", SALT_TEXT(name, "What is broken.")) {
    return salt_fail("%s is broken", name);
}
