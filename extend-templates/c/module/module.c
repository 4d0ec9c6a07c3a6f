#include <salt.h>

SALT_FUNCTION(hello, "Greets someone.", SALT_TEXT(who, "Whom to greet.", "world")) {
    // Nothing is freed by hand: the SDK's memory lasts until the function returns.
    return salt_text(salt_format("Hello, %s", who));
}
