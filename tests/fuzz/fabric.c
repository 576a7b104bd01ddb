/* The libfabric transport's messages. See fragments.c. */
#include "base/parts.h"
#include "boot/boot.h"
#include "fuzz/fragments.h"

#if HAVE_FABRIC
#include "transport/fabric/connection.h"

enum { RANKS_MAX = 8, WINDOW = 8, PEER = 1 };

static ssize_t refuse(struct fid_ep *port, const void *data, size_t bytes, void *descriptor,
                      fi_addr_t to, void *context) {
    (void)port, (void)descriptor, (void)to, (void)context;
    REQUIRE(bytes == sizeof(struct message_head) &&
            ((const struct message_head *)data)->kind == CONTROL_TAKEN);
    return -FI_EAGAIN;
}

static void take(void *message, size_t bytes) {
    fabric_take(fabric.endpoints, message, bytes);
}

static bool read_messages(const char *input, size_t bytes) {
    static struct fi_ops_msg operations = {.send = refuse};
    static struct fid_ep port = {.msg = &operations};
    static struct fi_fabric_attr provider = {.prov_name = "none"};
    static struct fi_domain_attr domain = {.name = "none"};
    static struct fi_info info = {.fabric_attr = &provider, .domain_attr = &domain};
    static struct connection connections[RANKS_MAX], *by_rank[RANKS_MAX];
    fuzz_start_job();
    REQUIRE(job.size <= RANKS_MAX);
    ofi = (struct ofi){.info = &info};
    fabric = (struct fabric){.host = &fuzz_host, .window = WINDOW};
    struct fabric_endpoint *own = fabric.endpoints;
    *own = (struct fabric_endpoint){
        .port.handle = &port, .by_rank = by_rank, .pending = LIST_INIT(own->pending)};
    for (int rank = 0; rank < job.size; rank++) {
        struct connection *connection = by_rank[rank] = &connections[rank];
        *connection = (struct connection){
            .own = own, .rank = rank, .link = &fuzz_links[rank], .out.numbered = 2};
        list_init(&connection->out.packets);
        list_init(&connection->out.unsent);
        list_init(&connection->out.pending);
        list_init(&connection->in.early);
    }
    bool taken = fuzz_each_message(input, bytes, take);
    for (int rank = 0; rank < job.size; rank++) {
        REQUIRE(connections[rank].out.acknowledged <= connections[rank].out.numbered);
        fabric_drop_messages(&connections[rank].out.unsent);
        sequence_close(&connections[rank].in);
    }
    return taken;
}

static void write_messages(struct bytes *sample) {
    for (int index = 0; index < 2 * FUZZ_PARTS; index++) {
        int number = index ^ 1;
        struct message_head head = {.sender = PEER, .number = (uint32_t)number, .taken = 1};
        fuzz_add_message(sample, &head, sizeof head, number % FUZZ_PARTS);
    }
    fuzz_add_message(sample, &(struct message_head){.kind = CONTROL_CLOSING},
                     sizeof(struct message_head), -1);
}

const struct target fabric_messages = {"fabric_messages", read_messages,
                                       .write_sample = write_messages};
#endif
