/* The verbs transport's fragments, in a per-peer queue. See fragments.c. */
#include "base/parts.h"
#include "fuzz/fragments.h"

#if HAVE_VERBS
#include "transport/verbs/rdma/state.h"

enum { BUFFERS = 100, PEER = 1 };

static struct connection *connections[PEER + 1];
static struct verbs_endpoint own = {.port = verbs.rails, .by_rank = connections};

static void take(void *message, size_t bytes) {
    if (bytes < sizeof(uint32_t)) return;
    struct pool pool = {.own = &own};
    *(uint32_t *)message = PEER; /* With no sender to blame, the job would end. */
    receive_completed(&(struct slot){.pool = &pool, .data = message},
                      &(struct ibv_wc){.opcode = IBV_WC_RECV, .byte_len = (uint32_t)bytes});
    REQUIRE(fuzz_links[PEER].failed || connections[PEER]->queues[0].credits <= BUFFERS);
}

static bool read_fragments(const char *input, size_t bytes) {
    fuzz_start_job();
    static const struct queue shape = {.type = QUEUE_PER_PEER, .count = BUFFERS};
    verbs = (struct verbs_state){.host = &fuzz_host, .queue_count = 1, .shapes = &shape};
    list_init(&own.pending);
    list_init(&own.calling);
    struct connection *connection = connections[PEER] =
        calloc(1, sizeof *connection + sizeof(struct peer_queue));
    connection->link = &fuzz_links[PEER];
    connection->own = &own;
    connection->state = CONNECTION_OPEN;
    list_init(&connection->pending);
    list_init(&connection->calling);
    list_init(&connection->in.early);
    bool taken = fuzz_each_message(input, bytes, take);
    sequence_close(&connection->in);
    free(connection);
    return taken;
}

static void write_fragments(struct bytes *sample) {
    for (int part = FUZZ_PARTS; part--;)
        fuzz_add_message(sample, &(struct fragment){.number = (uint32_t)part, .credits = 2},
                         sizeof(struct fragment), part);
    bytes_append(sample, &(uint8_t){sizeof(struct fragment) + sizeof(struct control)}, 1);
    bytes_append(sample, &(struct fragment){.is_control = true}, sizeof(struct fragment));
    bytes_append(sample, &(struct control){.ring_address = 4096, .credits = {3}},
                 sizeof(struct control));
}

const struct target verbs_fragments = {"verbs_fragments", read_fragments,
                                       .write_sample = write_fragments};
#endif
