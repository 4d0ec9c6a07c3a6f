#include <salt.h>

SALT_RUNNER(hello, "Greets someone.", SALT_TEXT(who, "Whom to greet.", "world")) {
    // Nothing is freed by hand: the SDK's memory lasts until the function returns.
    return salt_text(salt_format("Hello, %s", who));
}

SALT_RUNNER(count, "Counts the accepted minions.", SALT_TEXT(tgt, "A glob for their ids.", "*")) {
    salt_value *minions = salt_call("master.targets", salt_list(tgt), nullptr).value;
    return salt_of(minions->size);
}
