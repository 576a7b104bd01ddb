/* A port's name: all that a client needs, as text that survives shells and files. */
#include "base/error.h"
#include "world/dynamic/port.h"

#include <sodium/utils.h>

#define PREFIX "sluice."
#define WHITE_SPACE " \t\r\n"

enum { ADDRESSES_IN_NAME = 8, ENCODING = sodium_base64_VARIANT_URLSAFE_NO_PADDING };

/* Only the addresses in use are written. */
#define NAMED_BYTES(addresses_used) \
    (offsetof(struct contact, addresses.at) + (addresses_used) * sizeof(struct in6_addr))

_Static_assert(sizeof PREFIX +
                       sodium_base64_ENCODED_LEN(NAMED_BYTES(ADDRESSES_IN_NAME), ENCODING) <=
                   PORT_NAME_BYTES,
               "a name fits");

void port_name_write(const struct contact *contact, char name[PORT_NAME_BYTES]) {
    struct contact named = *contact;
    named.addresses.count = (uint32_t)min_size(named.addresses.count, ADDRESSES_IN_NAME);
    sodium_bin2base64(stpcpy(name, PREFIX), PORT_NAME_BYTES - strlen(PREFIX),
                      (const uint8_t *)&named, NAMED_BYTES(named.addresses.count), ENCODING);
}

int port_name_read(const char *name, struct contact *contact) {
    const char *text = name + strspn(name, WHITE_SPACE "\xef\xbb\xbf");
    *contact = (struct contact){0};
    size_t bytes;
    if (strncmp(text, PREFIX, strlen(PREFIX)) != 0 ||
        sodium_base642bin((uint8_t *)contact, NAMED_BYTES(ADDRESSES_IN_NAME), text + strlen(PREFIX),
                          strlen(text + strlen(PREFIX)), WHITE_SPACE, &bytes, NULL, ENCODING) ||
        bytes != NAMED_BYTES(contact->addresses.count))
        return FAIL(SL_ERR_PORT, "\"%.16s...\" is not a whole port name from MPI_Open_port", text);
    return SL_SUCCESS;
}
