#include "world/dynamic/port_name.h"

#include "base/error.h"

#include <sodium/utils.h>

#define PREFIX "sluice."
#define WHITE_SPACE " \t\r\n"

enum { ADDRESSES_IN_NAME = 8, ENCODING = sodium_base64_VARIANT_URLSAFE_NO_PADDING };

/* Only the addresses in use are written. */
struct contents {
    process_id process;
    uint8_t key[CARD_KEY_BYTES];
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

void port_name_write(const struct card *card, char name[PORT_NAME_BYTES]) {
    struct contents contents = {.process = card->process,
                                .number = card->key_number,
                                .port = card->port,
                                .address_count =
                                    (uint16_t)min_size(card->addresses.count, ADDRESSES_IN_NAME)};
    memcpy(contents.key, card->key, sizeof contents.key);
    memcpy(contents.addresses, card->addresses.at, sizeof contents.addresses);
    sodium_bin2base64(stpcpy(name, PREFIX), PORT_NAME_BYTES - strlen(PREFIX),
                      (const uint8_t *)&contents, bytes_of(&contents), ENCODING);
}

int port_name_read(const char *name, struct card *card) {
    const char *text = name + strspn(name, WHITE_SPACE "\xef\xbb\xbf");
    struct contents contents = {0};
    size_t bytes;
    if (strncmp(text, PREFIX, strlen(PREFIX)) != 0 ||
        sodium_base642bin((uint8_t *)&contents, sizeof contents, text + strlen(PREFIX),
                          strlen(text + strlen(PREFIX)), WHITE_SPACE, &bytes, NULL, ENCODING) ||
        bytes != bytes_of(&contents))
        return FAIL(SL_ERR_PORT, "\"%.16s...\" is not a whole port name from MPI_Open_port", text);
    *card = (struct card){.process = contents.process,
                          .key_number = contents.number,
                          .port = contents.port,
                          .addresses.count = contents.address_count};
    memcpy(card->key, contents.key, sizeof card->key);
    memcpy(card->addresses.at, contents.addresses, sizeof contents.addresses);
    return SL_SUCCESS;
}
