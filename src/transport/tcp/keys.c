/* The keys by which other jobs' processes may call. */
#include "base/error.h"
#include "base/memory.h"
#include "transport/tcp/connector_private.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

struct key {
    uint32_t number;
    uint8_t bytes[CONTACT_KEY_BYTES];
};

static void *keys;

static int compare_keys(const void *first, const void *second) {
    uint32_t a = ((const struct key *)first)->number, b = ((const struct key *)second)->number;
    return (a > b) - (a < b);
}

static struct key *find(uint32_t number) {
    struct key **found = tfind(&(struct key){.number = number}, &keys, compare_keys);
    return found ? *found : NULL;
}

const uint8_t *keys_find(uint32_t number) {
    struct key *key = find(number);
    return key ? key->bytes : NULL;
}

const uint8_t *keys_issue(uint32_t number) {
    struct key *key = find(number);
    if (key) return key->bytes;
    key = must_have(allocate(1, sizeof *key, "ports"));
    key->number = number;
    if (getentropy(key->bytes, sizeof key->bytes))
        fatal("cannot get random bytes: %s", strerror(errno));
    if (!tsearch(key, &keys, compare_keys)) fatal("no memory for ports");
    return key->bytes;
}

bool keys_revoke(uint32_t number) {
    struct key *key = find(number);
    if (key) tdelete(key, &keys, compare_keys);
    free(key);
    return !keys;
}

void keys_close(void) {
    tdestroy(keys, free);
    keys = NULL;
}
