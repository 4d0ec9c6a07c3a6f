// Making, comparing and keeping values.

#include "internal.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static salt_value *made(salt_value value) {
    return memcpy(salt_alloc(sizeof value), &value, sizeof value);
}

salt_value *salt_null(void) {
    return made((salt_value){.type = SALT_TYPE_NULL});
}

salt_value *salt_same_(salt_value *value) {
    return value ? value : salt_null();
}

bool salt_is_null(const salt_value *value) {
    return !value || value->type == SALT_TYPE_NULL;
}

salt_value *salt_bool(bool boolean) {
    return made((salt_value){.type = SALT_TYPE_BOOL, .boolean = boolean});
}

salt_value *salt_integer(int64_t integer) {
    return made((salt_value){.type = SALT_TYPE_INTEGER, .integer = integer});
}

salt_value *salt_unsigned(uint64_t integer) {
    return integer <= INT64_MAX ? salt_integer((int64_t)integer)
                                : salt_big_integer(salt_format("%llu", integer));
}

salt_value *salt_big_integer(const char *digits) {
    const char *magnitude = digits + (*digits == '-');
    if (!*magnitude || magnitude[strspn(magnitude, "0123456789")]) {
        salt_fail("an integer must be decimal digits");
        return salt_null();
    }
    errno = 0;
    int64_t integer = strtoll(digits, nullptr, 10);
    return errno ? salt_wrap_(SALT_TYPE_BIG_INTEGER, salt_copy_(TEXT(digits)))
                 : salt_integer(integer);
}

salt_value *salt_number(double number) {
    return made((salt_value){.type = SALT_TYPE_NUMBER, .number = number});
}

salt_value *salt_wrap_(salt_type type, salt_bytes bytes) {
    return made((salt_value){.type = type, .text = or_empty(bytes).data, .size = bytes.size});
}

salt_value *salt_text(const char *text) {
    return text ? salt_wrap_(SALT_TYPE_TEXT, salt_copy_(TEXT(text))) : salt_null();
}

salt_value *salt_binary(salt_bytes bytes) {
    return salt_wrap_(SALT_TYPE_BYTES, salt_copy_(BYTES(bytes)));
}

static bool has_text(const salt_value *value) {
    return value->type == SALT_TYPE_TEXT || value->type == SALT_TYPE_BYTES ||
           value->type == SALT_TYPE_BIG_INTEGER;
}

static size_t hash(const salt_value *key) {
    salt_bytes bytes = {};
    if (has_text(key)) {
        bytes = (salt_bytes){key->text, key->size};
    } else if (key->type == SALT_TYPE_INTEGER ||
               (key->type == SALT_TYPE_NUMBER && isnormal(key->number))) {
        bytes = (salt_bytes){(const char *)&key->integer, sizeof key->integer};
    }
    uint32_t fnv = 2166136261;
    for (size_t at = 0; at < bytes.size; at++) {
        fnv = (fnv ^ (unsigned char)bytes.data[at]) * 16777619;
    }
    return fnv;
}

/// The key's place in the map's index, which is at most half full. It holds 0, or a position
/// plus 1.
static size_t *slot_of(const salt_value *map, const salt_value *key) {
    size_t mask = 2 * map->capacity_ - 1;
    size_t at = hash(key) & mask;
    while (map->index_[at] && !salt_equal(map->keys[map->index_[at] - 1], key)) {
        at = (at + 1) & mask;
    }
    return &map->index_[at];
}

static salt_value *find(const salt_value *map, const salt_value *key) {
    size_t slot = map && map->type == SALT_TYPE_MAP && map->size ? *slot_of(map, key) : 0;
    return slot ? map->items[slot - 1] : nullptr;
}

static salt_value **enlarged(salt_value **old, const salt_value *collection) {
    salt_value **larger = (salt_value **)salt_alloc(collection->capacity_ * sizeof *old);
    for (size_t at = 0; at < collection->size; at++) {
        larger[at] = old[at];
    }
    return larger;
}

static void make_room(salt_value *collection) {
    if (collection->size < collection->capacity_) {
        return;
    }
    collection->capacity_ = collection->size ? 2 * collection->size : 4;
    collection->items = enlarged(collection->items, collection);
    if (collection->type == SALT_TYPE_MAP) {
        collection->keys = enlarged(collection->keys, collection);
        collection->index_ = salt_alloc(2 * collection->capacity_ * sizeof(size_t));
        for (size_t at = 0; at < collection->size; at++) {
            *slot_of(collection, collection->keys[at]) = at + 1;
        }
    }
}

void salt_push_(salt_value *list, salt_value *item) {
    if (!list || list->type != SALT_TYPE_LIST) {
        salt_fail("salt_push() needs a list");
        return;
    }
    make_room(list);
    list->items[list->size++] = item;
}

void salt_set_(salt_value *map, salt_value *key, salt_value *item) {
    if (!map || map->type != SALT_TYPE_MAP) {
        salt_fail("salt_set() needs a map");
        return;
    }
    make_room(map);
    size_t *slot = slot_of(map, key);
    if (!*slot) {
        map->keys[map->size] = key;
        *slot = ++map->size;
    }
    map->items[*slot - 1] = item;
}

salt_value *salt_get_(const salt_value *map, const salt_value *key) {
    return salt_same_(find(map, key));
}

salt_value *salt_collect_(salt_type type, salt_value *const *values) {
    salt_value *collection = salt_alloc(sizeof *collection);
    collection->type = type;
    for (; *values; values++) {
        if (type == SALT_TYPE_LIST) {
            salt_push_(collection, *values);
        } else if (values[1]) {
            salt_set_(collection, values[0], values[1]);
            values++;
        } else {
            salt_fail("salt_map() needs a value for each key");
        }
    }
    return collection;
}

bool salt_equal(const salt_value *one, const salt_value *other) {
    if (salt_is_null(one) || salt_is_null(other)) {
        return salt_is_null(one) && salt_is_null(other);
    }
    if (one->type != other->type || one->size != other->size) {
        return false;
    }
    switch (one->type) {
    case SALT_TYPE_BOOL:
        return one->boolean == other->boolean;
    case SALT_TYPE_INTEGER:
        return one->integer == other->integer;
    case SALT_TYPE_NUMBER:
        return one->number == other->number || (isnan(one->number) && isnan(other->number));
    case SALT_TYPE_LIST:
    case SALT_TYPE_MAP:
        for (size_t at = 0; at < one->size; at++) {
            const salt_value *item =
                one->type == SALT_TYPE_MAP ? find(other, one->keys[at]) : other->items[at];
            if (!item || !salt_equal(one->items[at], item)) {
                return false;
            }
        }
        return true;
    default:
        return memcmp(one->text, other->text, one->size) == 0;
    }
}

typedef struct memory {
    struct memory *next;
    char *json;
    char name[];
} memory;

static memory *memories;

static memory *memory_named(const char *name) {
    memory *found = memories;
    while (found && strcmp(found->name, name) != 0) {
        found = found->next;
    }
    return found;
}

void salt_remember(const char *name, const salt_value *value) {
    salt_bytes json = salt_encode_(value);
    if (!READY(name)) {
        return;
    }
    memory *kept = memory_named(name);
    if (!kept) {
        kept = salt_lasting_(sizeof *kept + strlen(name) + 1);
        memcpy(kept->name, name, strlen(name) + 1);
        kept->next = memories;
        memories = kept;
    }
    free(kept->json);
    kept->json = memcpy(salt_lasting_(json.size + 1), json.data, json.size);
}

salt_value *salt_recall(const char *name) {
    const memory *kept = memory_named(name);
    return kept ? salt_decode_(salt_bytes_of(kept->json)) : salt_null();
}
