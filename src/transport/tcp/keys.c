/* The keys by which other jobs' processes may connect. */
#include "base/error.h"
#include "base/memory.h"
#include "base/tree.h"
#include "transport/tcp/connector_private.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct key {
    uint64_t number;
    uint8_t bytes[CONTACT_KEY_BYTES];
};

static void *keys;

const uint8_t *keys_find(uint32_t number) {
    struct key *key = tree_find(&keys, number);
    return key ? key->bytes : NULL;
}

const uint8_t *keys_issue(uint32_t number) {
    struct key *key = tree_find(&keys, number);
    if (key) return key->bytes;
    key = must_allocate(1, sizeof *key, "ports");
    key->number = number;
    if (getentropy(key->bytes, sizeof key->bytes))
        fatal("cannot get random bytes: %s", strerror(errno));
    if (!tsearch(key, &keys, tree_compare)) fatal("no memory for ports");
    return key->bytes;
}

bool keys_revoke(uint32_t number) {
    struct key *key = tree_find(&keys, number);
    if (key) tdelete(key, &keys, tree_compare);
    free(key);
    return !keys;
}

void keys_close(void) {
    tdestroy(keys, free);
}
