/* What every transport promises, as tests for three ranks. contract.c and the simulator run them.
 */
#pragma once

#include "base/settings.h"
#include "boot/boot.h"
#include "datatype/construct.h"
#include "engine/engine.h"
#include "engine/wait.h"
#include "unit/unit.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The includer defines this, and names the transport between the sender and the receiver. */
static void pass_time(int milliseconds);
static const char *transport;

/* With two ranks on the first host, the router joins the sender and the receiver. */
enum { BYSTANDER, SENDER, RECEIVER, RANKS };
enum { NUMBERED = PACKET_EAGER, BOUNCE, MARK, FLAG_PLACE, KEY, PUT_DONE, UNHANDLED };
enum { LONG = 8 << 20, UNTOUCHED = 0xee };

/* Both ends work out what a packet is like from its description. */
struct description {
    uint32_t number;
    uint32_t bytes : 24, strided_source : 1, strided_sink : 1, truncated : 1, ignored : 1,
        extra_words : 3;
};

struct outgoing {
    struct packet packet;
    char data[];
};

static struct incoming {
    struct sink sink;
    struct description description;
    uint32_t begun, finished;
    char *data;
} incoming[RANKS];

static uint32_t numbers[RANKS];
static int queued, marks, bounces;
static struct datatype *every_other_byte;
static char flag[PACKET_HEADER_MAX];

static struct peer *peer_with(int rank) {
    return peer_of(process_of(job.id, rank));
}

static char byte_at(uint32_t number, size_t offset) {
    return (char)(number + offset + offset / 251);
}

static void wait_for_count(const int *counter, int target) {
    struct wait wait = wait_begin(NULL);
    while (*counter != target) wait_step(&wait);
    wait_end(&wait);
}

static void sent(struct packet *packet) {
    queued--;
    free(packet);
}

static void post(int rank, struct description description) {
    size_t bytes = description.bytes, stride = 1U + description.strided_source;
    struct outgoing *out = malloc(sizeof *out + bytes * stride);
    description.number = numbers[rank]++;
    for (size_t i = 0; i < bytes; i++) out->data[i * stride] = byte_at(description.number, i);
    out->packet = (struct packet){
        .payload = {out->data, description.strided_source ? every_other_byte : NULL, bytes},
        .sent = sent,
        .kind = NUMBERED,
        .header_bytes = (uint8_t)(8 + 8 * description.extra_words)};
    memset(out->packet.header, (char)description.number, PACKET_HEADER_MAX);
    memcpy(out->packet.header, &description, sizeof description);
    if (!peer_post(peer_with(rank), &out->packet)) {
        queued++;
        return;
    }
    memset(out->data, 0, bytes * stride);
    free(out);
}

static void filled(struct sink *sink) {
    struct incoming *in = CONTAINER_OF(sink, struct incoming, sink);
    size_t stride = 1U + in->description.strided_sink, wrong = 0;
    for (size_t i = 0; i < in->description.bytes * stride; i++) {
        bool written = i % stride == 0 && i / stride < sink->buffer.bytes;
        wrong += in->data[i] != (written ? byte_at(in->finished, i / stride) : (char)UNTOUCHED);
    }
    assert_int_equal(wrong, 0);
    free(in->data);
    in->finished++;
}

static struct sink *numbered_arrived(struct link *from, uint8_t kind, const void *header,
                                     const void *payload, size_t bytes) {
    struct incoming *in = &incoming[process_rank(from->process)];
    struct description description = in->description = *(const struct description *)header;
    assert_true(kind == NUMBERED && (uintptr_t)header % 8 == 0);
    assert_int_equal(in->begun, in->finished);
    assert_int_equal(description.number, in->begun++);
    assert_int_equal(bytes, description.bytes);
    for (int i = 0; i < 8 * description.extra_words; i++)
        assert_int_equal(((const char *)header)[8 + i], (char)description.number);
    if (payload && bytes)
        assert_int_equal(((const char *)payload)[bytes - 1], byte_at(in->finished, bytes - 1));
    if (description.ignored) {
        in->finished++;
        return NULL;
    }
    in->data = memset(malloc(2 * bytes + 1), UNTOUCHED, 2 * bytes);
    in->sink = (struct sink){{in->data, description.strided_sink ? every_other_byte : NULL,
                              description.truncated ? bytes / 3 : bytes},
                             .filled = filled};
    return &in->sink;
}

static void mark_arrived(struct peer *from, const void *header) {
    assert_true(*(const uint32_t *)header <= incoming[process_rank(from->link.process)].finished);
    marks++;
}

static void mark(int rank) {
    peer_signal(peer_with(rank), MARK, &numbers[rank], sizeof *numbers);
}

static void await_marks(int count) {
    struct wait wait = wait_begin(NULL);
    while (marks < count) wait_step(&wait);
    wait_end(&wait);
    marks -= count;
}

/* Returns once everything posted has left, and everything posted to this rank has arrived. */
static void meet(void) {
    pass_time(0);
    for (int round = 0; round < 2; round++) {
        for (int rank = 0; rank < RANKS; rank++) mark(rank);
        await_marks(RANKS);
    }
    wait_for_count(&queued, 0);
}

static void compute(int milliseconds) {
    engine_leave();
    pass_time(milliseconds);
    engine_enter();
}

TEST(ranks_that_all_speak_first_reach_each_other) {
    meet();
    const struct transport *used =
        peer_with(job.rank == SENDER ? RECEIVER : SENDER)->link.transport;
    if (job.rank != BYSTANDER) assert_string_equal(used->name, transport);
    assert_true(used->facts->memory_kinds & MEMORY_HOST);
    assert_true(used->facts->message_nanoseconds && used->facts->byte_picoseconds);
}

TEST(packets_of_every_shape_arrive_whole_and_in_order) {
    uint64_t seed = random_seed() + (uint64_t)job.rank;
    for (int count = 0; count < 1000; count++) {
        int scale = random_below(&seed, count % 20 ? 13 : 20);
        int near_power = (1 << scale) + random_below(&seed, 128) - 64;
        post(random_below(&seed, RANKS),
             (struct description){.bytes = (uint32_t)abs(near_power),
                                  .strided_source = !random_below(&seed, 4),
                                  .strided_sink = !random_below(&seed, 4),
                                  .truncated = !random_below(&seed, 8),
                                  .ignored = !random_below(&seed, 8),
                                  .extra_words = (uint32_t)random_below(&seed, 6)});
        if (!random_below(&seed, 50)) engine_poll(NULL);
    }
    meet();
}

TEST(a_burst_of_short_packets_keeps_its_order) {
    for (uint32_t count = 0; count < 20000; count++)
        post((job.rank + 1) % RANKS, (struct description){.bytes = count % 9});
    meet();
}

TEST(ranks_that_fill_each_other_do_not_deadlock) {
    for (int rank = 0; rank < RANKS; rank++) post(rank, (struct description){.bytes = LONG});
    wait_for_count(&queued, 0);
    meet();
}

static void bounce_arrived(struct peer *from, const void *header) {
    int left = *(const int *)header - 1;
    bounces++;
    if (left) peer_signal(from, BOUNCE, &left, sizeof left);
}

TEST(a_handler_may_post) {
    if (job.rank == SENDER) peer_signal(peer_with(RECEIVER), BOUNCE, &(int){200}, sizeof(int));
    if (job.rank != BYSTANDER) wait_for_count(&bounces, 100);
    meet();
}

TEST(a_packet_wakes_a_sleeper) {
    if (job.rank == SENDER) compute(50);
    meet();
}

static void flag_place_arrived(struct peer *from, const void *header) {
    (void)from;
    memcpy(flag, header, sizeof flag);
}

/* The sender stays out of the library until the receiver says that it has all, by removing a
 * folder. */
static void post_and_compute(int count, uint32_t bytes) {
    if (job.rank == SENDER) {
        snprintf(flag, sizeof flag, "contract-XXXXXX");
        assert_non_null(mkdtemp(flag));
        peer_signal(peer_with(RECEIVER), FLAG_PLACE, flag, sizeof flag);
        while (count--) post(RECEIVER, (struct description){.bytes = bytes});
        mark(RECEIVER);
        while (!access(flag, F_OK)) compute(1);
        mark(BYSTANDER);
    } else {
        await_marks(1);
        if (job.rank == RECEIVER) assert_int_equal(rmdir(flag), 0);
    }
    meet();
}

TEST(packets_leave_while_their_sender_computes) {
    post_and_compute(5, 8);
    post_and_compute(100, 8);
    post_and_compute(1, LONG);
}

/* Regions and operations may be refused, but not every time. */
enum { TRIES = 50, OPERATIONS = 24, GUARD = 3 };

static struct region region;
static struct exposed {
    struct remote_key remote;
    uint64_t bytes;
} exposed;

static char packed_key[PACKED_KEY_MAX];

static void key_filled(struct sink *sink) {
    assert_true(!exposed.bytes || link_open_key(&peer_with(RECEIVER)->link, &exposed.remote,
                                                packed_key, sink->buffer.bytes));
}

static struct sink *key_arrived(struct link *from, uint8_t kind, const void *header,
                                const void *payload, size_t bytes) {
    (void)from, (void)kind, (void)payload;
    static struct sink sink;
    exposed = *(const struct exposed *)header;
    sink = (struct sink){buffer_of_bytes(packed_key, bytes), .filled = key_filled};
    return &sink;
}

static void send_key(int rank) {
    struct packet packet = {
        .payload = region.packed_key, .kind = KEY, .header_bytes = sizeof exposed};
    memcpy(packet.header, &exposed, sizeof exposed);
    struct packet *copy = packet_copy(&packet);
    if (peer_post(peer_with(rank), copy)) free(copy);
}

/* The receiver registers memory for the other two, if its transport offers these kinds. */
static bool expose(void *base, size_t bytes, unsigned kinds) {
    const struct transport *used = peer_with(SENDER)->link.transport;
    if (job.rank == RECEIVER) {
        exposed.bytes = (used->facts->rdma_kinds & kinds) == kinds
                            ? min_size(bytes, used->facts->longest_region)
                            : 0;
        region = (struct region){base, exposed.bytes, MEMORY_DEVICE, .allowed = kinds};
        if (exposed.bytes) {
            assert_false(used->register_region(&region));
            region.memory = MEMORY_HOST;
            for (int tries = 0; !used->register_region(&region); tries++)
                assert_true(tries < TRIES);
        }
        exposed.remote = region.remote;
        send_key(SENDER);
        send_key(BYSTANDER);
    }
    meet();
    return exposed.bytes;
}

static void withdraw(void) {
    if (job.rank != RECEIVER && exposed.bytes)
        link_close_key(&peer_with(RECEIVER)->link, exposed.remote);
    meet();
    if (job.rank == RECEIVER && exposed.bytes)
        peer_with(SENDER)->link.transport->release_region(&region);
    meet();
}

static struct operation {
    struct rdma rdma;
    bool done;
} operations[OPERATIONS];
static int started;

static void operation_completed(struct rdma *rdma, bool done) {
    CONTAINER_OF(rdma, struct operation, rdma)->done = done;
    assert_true(started-- > 0);
}

/* Runs the first so many at once. False if the kernel forbids shared memory's copy. */
static bool run_operations(int count) {
    struct link *link = &peer_with(RECEIVER)->link;
    for (int tries = 0, left = count; left; tries++) {
        if (tries == TRIES) {
            assert_true(link->local_rank >= 0);
            return false;
        }
        for (struct operation *next = operations; next < operations + count; next++) {
            if (tries && next->done) continue;
            next->rdma.completed = operation_completed;
            enum rdma_status status = link->transport->start_rdma(link, &next->rdma);
            next->done = status == RDMA_DONE;
            started += status == RDMA_STARTED;
        }
        wait_for_count(&started, 0);
        for (int i = left = 0; i < count; i++) left += !operations[i].done;
    }
    return true;
}

/* Cuts all but the ends of the region into parts of very different lengths. */
static bool move_in_parts(enum rdma_kind kind, char *local, bool lazy) {
    int count = 0;
    for (size_t offset = GUARD, end = exposed.bytes - GUARD; offset < end; count++) {
        size_t bytes = min_size((size_t)1 << count, end - offset);
        operations[count].rdma = (struct rdma){
            kind, local + offset, bytes,
            .remote = {exposed.remote.address + offset, exposed.remote.key}, .lazy = lazy};
        offset += bytes;
    }
    if (!run_operations(count)) return false;
    operations[0].rdma = (struct rdma){RDMA_FLUSH, .remote = exposed.remote};
    return !lazy || run_operations(1);
}

static void expect_inside(const char *data, uint32_t inside, uint32_t ends) {
    size_t wrong = 0;
    for (size_t i = 0; i < exposed.bytes; i++)
        wrong += data[i] != byte_at(i < GUARD || i >= exposed.bytes - GUARD ? ends : inside, i);
    assert_int_equal(wrong, 0);
}

static void put_done_arrived(struct peer *from, const void *header) {
    (void)from;
    if (*(const int *)header) expect_inside(region.base, SENDER, RECEIVER);
}

static void get_and_put(bool lazy) {
    char *data = malloc(LONG / 2);
    for (size_t i = 0; i < LONG / 2; i++) data[i] = byte_at((uint32_t)job.rank, i);
    if (expose(data, LONG / 2, RDMA_GET | RDMA_PUT | (lazy ? RDMA_FLUSH : 0))) {
        if (job.rank == BYSTANDER && move_in_parts(RDMA_GET, data, false))
            expect_inside(data, RECEIVER, BYSTANDER);
        meet();
        /* A packet that follows a complete put finds it there. */
        if (job.rank == SENDER) {
            int moved = move_in_parts(RDMA_PUT, data, lazy);
            peer_signal(peer_with(RECEIVER), PUT_DONE, &moved, sizeof moved);
        }
    }
    withdraw();
    free(data);
}

TEST(gets_and_puts_move_just_their_bytes) {
    get_and_put(false);
    get_and_put(true);
}

static uint64_t apply(enum rdma_kind kind, uint64_t operand, uint64_t expected) {
    uint64_t old = 0;
    operations[0].rdma =
        (struct rdma){kind, &old, sizeof old, exposed.remote, operand, .expected = expected};
    assert_true(run_operations(1));
    return old;
}

TEST(atomics_from_two_ranks_lose_no_update) {
    enum { ROUNDS = 100 };
    const uint64_t large = (uint64_t)1 << 40;
    uint64_t word = 0;
    bool offered = expose(&word, sizeof word, RDMA_ATOMICS);
    for (int round = 0; offered && job.rank != RECEIVER && round < ROUNDS; round++) {
        uint64_t guess = apply(RDMA_FETCH_ADD, large, 0); /* So the first swap has to fail. */
        for (uint64_t seen; (seen = apply(RDMA_COMPARE_SWAP, guess + 1, guess)) != guess;)
            guess = seen;
    }
    withdraw();
    if (offered && job.rank == RECEIVER) assert_int_equal(word, (large + 1) * 2 * ROUNDS);
}

/* The receiver is late, and writes to the sender while that closes. */
TEST(closing_loses_nothing) {
    if (job.rank == SENDER) {
        for (int count = 0; count < 16; count++)
            post(RECEIVER, (struct description){.bytes = 16 << 10});
        mark(RECEIVER);
    } else if (job.rank == RECEIVER) {
        for (int count = 0; count < 5; count++) {
            compute(20);
            post(SENDER, (struct description){.bytes = 8, .ignored = true});
        }
        await_marks(1);
    }
    engine_close();
    assert_int_equal(queued, 0);
}

/* The receiver should report the sender as failed, which ends the job. */
static int send_malformed(void) {
    static char payload[1000];
    static struct packet packet = {.payload = {payload, NULL, sizeof payload}, .kind = UNHANDLED};
    if (job.rank == SENDER) peer_post(peer_with(RECEIVER), packet_copy(&packet));
    wait_for_count(&bounces, -1);
    return 0;
}

static int join(void **state) {
    (void)state;
    packet_handlers[NUMBERED] = numbered_arrived;
    peer_on_signal(MARK, mark_arrived);
    peer_on_signal(BOUNCE, bounce_arrived);
    peer_on_signal(FLAG_PLACE, flag_place_arrived);
    peer_on_signal(PUT_DONE, put_done_arrived);
    packet_handlers[KEY] = key_arrived;
    engine_enter();
    return settings_load() || boot_join() || engine_open() ||
           type_create_resized(DATATYPE(BYTE), 0, 2, &every_other_byte, false) ||
           type_commit(every_other_byte);
}

static int leave(void **state) {
    (void)state;
    boot_leave();
    return 0;
}

static const struct CMUnitTest contract_tests[] = {
    cmocka_unit_test(ranks_that_all_speak_first_reach_each_other),
    cmocka_unit_test(packets_of_every_shape_arrive_whole_and_in_order),
    cmocka_unit_test(a_burst_of_short_packets_keeps_its_order),
    cmocka_unit_test(ranks_that_fill_each_other_do_not_deadlock),
    cmocka_unit_test(a_handler_may_post),
    cmocka_unit_test(a_packet_wakes_a_sleeper),
    cmocka_unit_test(packets_leave_while_their_sender_computes),
    cmocka_unit_test(gets_and_puts_move_just_their_bytes),
    cmocka_unit_test(atomics_from_two_ranks_lose_no_update),
    cmocka_unit_test(closing_loses_nothing),
};
