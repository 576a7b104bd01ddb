/* Point-to-point packets, given to a rank that has sends, receives and probes under way. It may
 * end the job with a message, but must not crash. Each input gets a process of its own. */
#include "base/error.h"
#include "boot/boot.h"
#include "engine/engine.h"
#include "engine/helper.h"
#include "fuzz/fuzz.h"
#include "p2p/p2p.h"
#include "p2p/protocol.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORDS = PACKET_HEADER_MAX / 4, CONTEXT_ID = 1, ROOM = 60, EAGER_LIMIT = 32 };
enum { RECEIVE = PACKET_RELIEF + 1, PROBE, SEND, CANCEL, ACTIONS, REQUESTS_MAX = 16 };

/* A packet or a call. A byte stands for each word of the header, so most words are small. */
struct action {
    uint8_t kind, bytes;
    int8_t words[WORDS];
};

/* libFuzzer's counters, which the child has to hand back. */
extern char __start___sancov_cntrs[] __attribute__((weak)),
    __stop___sancov_cntrs[] __attribute__((weak));
static char *counters;

static int open_void(const struct transport_host *host, bool *used) {
    (void)host;
    *used = true;
    return SL_SUCCESS;
}

static bool attach(struct link *link) {
    link->eager_limit = EAGER_LIMIT;
    return true;
}

static bool swallow(struct link *link, struct packet *packet) {
    static char payload[UINT8_MAX];
    (void)link;
    REQUIRE(packet->payload.bytes <= sizeof payload);
    if (packet->payload.bytes) buffer_read(&packet->payload, 0, payload, packet->payload.bytes);
    return true;
}

static bool never(int endpoint) {
    (void)endpoint;
    return false;
}

static void deliver(struct peer *peer, const struct action *action, uint8_t kind) {
    static const char payload[UINT8_MAX];
    _Alignas(8) int32_t header[WORDS];
    for (int i = 0; i < WORDS; i++) {
        int word = (int)action->words[i];
        header[i] = word == INT8_MAX ? INT32_MAX : word == INT8_MIN ? INT32_MIN : word;
    }
    packet_deliver(&peer->link, kind, header, payload, action->bytes);
}

static void act(const struct action *action, struct context *context) {
    static struct request *requests[REQUESTS_MAX];
    static char *rooms[REQUESTS_MAX];
    static int count;
    uint8_t kind = action->kind % ACTIONS;
    int tag = action->words[0] & 1, pattern = action->words[0] & 2 ? SL_ANY_TAG : tag;
    int source = action->words[0] & 4 ? SL_ANY_SOURCE : 0;
    if (kind < RECEIVE) {
        deliver(roster_peer(context->roster, 0), action, kind);
    } else if (kind == PROBE) {
        p2p_iprobe(source, pattern, context, &(int){0}, NULL);
    } else if (kind == CANCEL) {
        if (count) request_cancel(requests[action->bytes % count]);
    } else if (count < REQUESTS_MAX) {
        rooms[count] = calloc(action->bytes + 1U, 1);
        struct buffer room = buffer_of_bytes(rooms[count], action->bytes);
        REQUIRE(kind == SEND ? !p2p_isend(&room, 0, tag, context, SEND_STANDARD, &requests[count])
                             : !p2p_irecv(&room, source, pattern, context, &requests[count]));
        count++;
    }
}

static size_t counter_bytes(void) {
    return (uintptr_t)__stop___sancov_cntrs - (uintptr_t)__start___sancov_cntrs;
}

static _Noreturn void leave(int status) {
    if (counter_bytes()) memcpy(counters, __start___sancov_cntrs, counter_bytes());
    _exit(status ? 2 : 0); /* Sanitizers exit with 1. */
}

static void start_rank(struct context *context) {
    static const struct transport_facts facts = {.memory_kinds = MEMORY_HOST};
    static const struct transport nowhere = {.name = "void",
                                             .facts = &facts,
                                             .open = open_void,
                                             .attach = attach,
                                             .post = swallow,
                                             .poll = never,
                                             .busy = never};
    static struct roster roster;
    static struct object owner = OBJECT_PREDEFINED(OBJECT_COMM, 0);
    REQUIRE(!boot_join() && !engine_open() && !engine_open_network(&nowhere));
    p2p_open();
    helper_stop();
    roster = roster_of_range(process_of(~job.id, 0), 1, 1);
    *context = (struct context){.id = CONTEXT_ID, .roster = &roster, .owner = &owner};
    context_bind(context, 0);
    error_join_job(0, leave);
    counters =
        mmap(NULL, counter_bytes() + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

bool fuzz_in_rank(void (*run)(const char *input, size_t bytes, struct context *context),
                  const char *input, size_t bytes) {
    static struct context context;
    if (!counters) start_rank(&context);
    pid_t child = fork();
    if (child == 0) {
        run(input, bytes, &context);
        leave(0);
    }
    int status;
    REQUIRE(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child);
    REQUIRE(WIFEXITED(status) && WEXITSTATUS(status) != 1);
    if (counter_bytes()) memcpy(__start___sancov_cntrs, counters, counter_bytes());
    return status == 0;
}

static void act_all(const char *input, size_t bytes, struct context *context) {
    for (size_t index = 0; index < bytes / sizeof(struct action); index++)
        act((const struct action *)input + index, context);
}

static bool read_packets(const char *input, size_t bytes) {
    return fuzz_in_rank(act_all, input, bytes);
}

static void write_packets(struct bytes *sample) {
    static const struct action actions[] = {
        {SEND, ROOM, {0}},
        {SEND, 4, {1}},
        {PACKET_ASK, 0, {CONTEXT_ID, 0, 0, 1}},
        {PACKET_VERDICT, 0, {VERDICT_DECLINED}},
        {PACKET_GRANT, 0, {INT8_MAX}},
        {RECEIVE, ROOM, {0}},
        {PACKET_HOLDING, 0, {100}},
        {PROBE, 0, {6}},
        {PACKET_OFFER, 0, {CONTEXT_ID, 0, 0, 0, ROOM}},
        {PACKET_EAGER, 9, {CONTEXT_ID, 0, 0, 1}},
        {PACKET_ANNOUNCE, 0, {CONTEXT_ID, 0, 0, 1, ROOM}},
        {CANCEL, 0, {0}},
        {PACKET_RELEASED, 0, {0}},
    };
    bytes_append(sample, actions, sizeof actions);
}

const struct target p2p_packets = {"p2p_packets", read_packets, .write_sample = write_packets};
