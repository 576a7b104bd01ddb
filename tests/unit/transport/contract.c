/* What every transport promises. The program starts itself under mpirun once for each. */
#include "base/settings.h"
#include "boot/boot.h"
#include "datatype/construct.h"
#include "engine/engine.h"
#include "engine/wait.h"
#include "host/segment.h"
#include "unit/unit.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const transports[] = {"shm", "tcp"};
static const char *transport;

enum { RANKS = 3, NUMBERED = PACKET_EAGER, BOUNCE, MARK, FLAG_PLACE };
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
static segment_offset flag_place;

static struct peer *peer_at(int rank) {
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
    if (!peer_post(peer_at(rank), &out->packet)) {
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
                             filled};
    return &in->sink;
}

static void mark_arrived(struct peer *from, const void *header) {
    assert_true(*(const uint32_t *)header <= incoming[process_rank(from->link.process)].finished);
    marks++;
}

static void mark(int rank) {
    peer_signal(peer_at(rank), MARK, &numbers[rank], sizeof *numbers);
}

static void await_marks(int count) {
    struct wait wait = wait_begin(NULL);
    while (marks < count) wait_step(&wait);
    wait_end(&wait);
    marks -= count;
}

/* Returns once everything posted has left, and everything posted to this rank has arrived. */
static void meet(void) {
    for (int round = 0; round < 2; round++) {
        for (int rank = 0; rank < RANKS; rank++) mark(rank);
        await_marks(RANKS);
    }
    wait_for_count(&queued, 0);
}

static void compute(int milliseconds) {
    engine_leave();
    usleep((useconds_t)milliseconds * 1000);
    engine_enter();
}

TEST(ranks_that_all_speak_first_reach_each_other) {
    meet();
    assert_string_equal(peer_at((job.rank + 1) % RANKS)->link.transport->name, transport);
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
        if (!random_below(&seed, 50)) engine_poll();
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
    if (job.rank == 0) peer_signal(peer_at(1), BOUNCE, &(int){200}, sizeof(int));
    if (job.rank < 2) wait_for_count(&bounces, 100);
    meet();
}

TEST(a_packet_wakes_a_sleeper) {
    if (job.rank == 0) compute(50);
    meet();
}

static void flag_place_arrived(struct peer *from, const void *header) {
    (void)from;
    flag_place = *(const segment_offset *)header;
}

/* The sender stays out of the library until the receiver says, through memory, that it has all. */
static void post_and_compute(int count, uint32_t bytes) {
    if (job.rank == 0) {
        flag_place = segment_allocate(sizeof(atomic_bool));
        peer_signal(peer_at(1), FLAG_PLACE, &flag_place, sizeof flag_place);
        while (count--) post(1, (struct description){.bytes = bytes});
        mark(1);
        while (!*(atomic_bool *)segment_at(flag_place)) compute(1);
        mark(2);
    } else {
        await_marks(1);
        if (job.rank == 1) *(atomic_bool *)segment_at(flag_place) = true;
    }
    meet();
}

TEST(packets_leave_while_their_sender_computes) {
    post_and_compute(5, 8);
    post_and_compute(100, 8);
    post_and_compute(1, LONG);
}

/* The receiver is late, and writes to the sender while that closes. */
TEST(closing_loses_nothing) {
    if (job.rank == 0) {
        for (int count = 0; count < 16; count++) post(1, (struct description){.bytes = 16 << 10});
        mark(1);
    } else if (job.rank == 1) {
        for (int count = 0; count < 5; count++) {
            compute(20);
            post(0, (struct description){.bytes = 8, .ignored = true});
        }
        await_marks(1);
    }
    engine_close();
    assert_int_equal(queued, 0);
}

static int join(void **state) {
    (void)state;
    packet_handlers[NUMBERED] = numbered_arrived;
    peer_on_signal(MARK, mark_arrived);
    peer_on_signal(BOUNCE, bounce_arrived);
    peer_on_signal(FLAG_PLACE, flag_place_arrived);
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

static bool passes_on(const char *name) {
    char program[PATH_MAX], folder[PATH_MAX], mpirun[PATH_MAX + 32];
    if (!realpath("/proc/self/exe", program)) return false;
    snprintf(mpirun, sizeof mpirun, "%s/../../../bin/mpirun",
             dirname(memcpy(folder, program, sizeof folder)));
    if (fork() == 0) {
        execl(mpirun, mpirun, "-n", "3", "-x", "CMOCKA_TEST_ABORT=1", "--mca", "transports", name,
              program, name, NULL);
        _exit(EXIT_FAILURE);
    }
    int status;
    return wait(&status) > 0 && status == 0;
}

int main(int count, char **arguments) {
    if (count == 1) {
        int failures = 0;
        for (size_t i = 0; i < COUNT_OF(transports); i++) failures += !passes_on(transports[i]);
        return failures;
    }
    transport = arguments[1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_that_all_speak_first_reach_each_other),
        cmocka_unit_test(packets_of_every_shape_arrive_whole_and_in_order),
        cmocka_unit_test(a_burst_of_short_packets_keeps_its_order),
        cmocka_unit_test(ranks_that_fill_each_other_do_not_deadlock),
        cmocka_unit_test(a_handler_may_post),
        cmocka_unit_test(a_packet_wakes_a_sleeper),
        cmocka_unit_test(packets_leave_while_their_sender_computes),
        cmocka_unit_test(closing_loses_nothing),
    };
    return cmocka_run_group_tests(tests, join, leave);
}
