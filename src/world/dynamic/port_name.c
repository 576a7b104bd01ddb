/* A port's name: all that a client needs, as text that survives shells and files. */
#include "base/error.h"
#include "world/dynamic/port.h"

#include <sodium/utils.h>

#define PREFIX "sluice."
#define WHITE_SPACE " \t\r\n"

enum { ADDRESSES_IN_NAME = 8, ENCODING = sodium_base64_VARIANT_URLSAFE_NO_PADDING };

/* Only the addresses in use are written. */
struct contents {
    process_id process;
    uint8_t key[CONTACT_KEY_BYTES];
    uint32_t number;
    uint16_t port, address_count;
    struct in6_addr addresses[ADDRESSES_IN_NAME];
};

_Static_assert(sizeof PREFIX + sodium_base64_ENCODED_LEN(sizeof(struct contents), ENCODING) <=
                   PORT_NAME_BYTES,
               "a name fits");

static size_t bytes_of(const struct contents *contents) {
    return offsetof(struct contents, addresses) + contents->address_count * sizeof(struct in6_addr);
}

void port_name_write(const struct contact *contact, char name[PORT_NAME_BYTES]) {
    struct contents contents = {
        .process = contact->process,
        .number = contact->key_number,
        .port = contact->port,
        .address_count = (uint16_t)min_size(contact->addresses.count, ADDRESSES_IN_NAME)};
    memcpy(contents.key, contact->key, sizeof contents.key);
    memcpy(contents.addresses, contact->addresses.at, sizeof contents.addresses);
    sodium_bin2base64(stpcpy(name, PREFIX), PORT_NAME_BYTES - strlen(PREFIX),
                      (const uint8_t *)&contents, bytes_of(&contents), ENCODING);
}

int port_name_read(const char *name, struct contact *contact) {
    const char *text = name + strspn(name, WHITE_SPACE "\xef\xbb\xbf");
    struct contents contents = {0};
    size_t bytes;
    if (strncmp(text, PREFIX, strlen(PREFIX)) != 0 ||
        sodium_base642bin((uint8_t *)&contents, sizeof contents, text + strlen(PREFIX),
                          strlen(text + strlen(PREFIX)), WHITE_SPACE, &bytes, NULL, ENCODING) ||
        bytes != bytes_of(&contents))
        return FAIL(SL_ERR_PORT, "\"%.16s...\" is not a whole port name from MPI_Open_port", text);
    *contact = (struct contact){.process = contents.process,
                                .key_number = contents.number,
                                .port = contents.port,
                                .addresses.count = contents.address_count};
    memcpy(contact->key, contents.key, sizeof contact->key);
    memcpy(contact->addresses.at, contents.addresses, sizeof contents.addresses);
    return SL_SUCCESS;
}
