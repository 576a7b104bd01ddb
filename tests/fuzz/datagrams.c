/* What arrives through libfabric and UCX. See fragments.c. */
#include "boot/boot.h"
#include "fuzz/fragments.h"
#include "transport/datagram.h"

enum { WINDOW = 8, PEER = 1, MOST_BYTES = 256 };

static enum datagram_status refuse(struct datagram *datagram) {
    REQUIRE(datagram->bytes == sizeof datagram->head && datagram->head.kind == DATAGRAM_TAKEN);
    return DATAGRAM_NO_ROOM;
}

static void take(void *message, size_t bytes) {
    datagram_take(1, message, bytes);
}

static bool read_datagrams(const char *input, size_t bytes) {
    fuzz_start_job();
    datagram_open(&fuzz_host, &(struct datagram_network){
                                  .title = "none", .most_bytes = MOST_BYTES, .send = refuse});
    datagrams.window = WINDOW;
    /* The first endpoint's connections would ask the directory. */
    struct datagram_endpoint *own = &datagrams.endpoints[1];
    datagram_open_endpoint(1);
    for (int rank = 0; rank < job.size; rank++) {
        struct datagram_connection *connection = datagram_connection(own, rank);
        connection->link = &fuzz_links[rank];
        connection->has_address = true;
        connection->out.numbered = 2;
    }
    own->number = 0;
    bool taken = fuzz_each_message(input, bytes, take);
    for (int rank = 0; rank < job.size; rank++)
        REQUIRE(own->by_rank[rank]->out.acknowledged <= own->by_rank[rank]->out.numbered);
    datagram_close();
    return taken;
}

static void write_datagrams(struct bytes *sample) {
    for (int index = 0; index < 2 * FUZZ_PARTS; index++) {
        int number = index ^ 1;
        struct datagram_head head = {.sender = PEER, .number = (uint16_t)number, .taken = 1};
        fuzz_add_message(sample, &head, sizeof head, number % FUZZ_PARTS);
    }
    fuzz_add_message(sample, &(struct datagram_head){.kind = DATAGRAM_CLOSING},
                     sizeof(struct datagram_head), -1);
}

const struct target network_datagrams = {"network_datagrams", read_datagrams,
                                         .write_sample = write_datagrams};
