/* `sluice network`: an MPI job whose hosts pair off in rounds, and check and time their links. */
#include "network.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "commands.h"
#include "engine/peer.h"
#include "p2p/p2p.h"
#include "transport/adapters.h"
#include "transport/survey.h"
#include "world/world.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/utsname.h>

enum { LONGEST = 4 << 20, BOUNCES = 50, STREAMED = 4, BATCHES = 5 };

static unsigned char outgoing[LONGEST], incoming[LONGEST];

static void must(int error) {
    if (error) fatal("%s", error_detail());
}

static void send_bytes(int rank, const void *data, size_t bytes) {
    struct buffer buffer = buffer_of_bytes(data, bytes);
    must(p2p_send(&buffer, rank, 0, &comm_world.user, SEND_STANDARD));
}

static void receive_bytes(int rank, void *data, size_t bytes) {
    struct buffer buffer = buffer_of_bytes(data, bytes);
    must(p2p_recv(&buffer, rank, 0, &comm_world.user, NULL));
}

/* The lower rank sends first. Returns the nanoseconds that it took. */
static int64_t swap(int rank, size_t bytes, int times) {
    int64_t start = clock_nanoseconds();
    while (times--) {
        if (job.rank < rank) send_bytes(rank, outgoing, bytes);
        receive_bytes(rank, incoming, bytes);
        if (job.rank > rank) send_bytes(rank, outgoing, bytes);
    }
    return clock_nanoseconds() - start;
}

static unsigned char pattern(int sender, size_t bytes, size_t offset) {
    return (unsigned char)(((offset + bytes) * 2654435761U >> 11) + (size_t)sender);
}

/* The lengths cover every way that data moves. */
static long count_wrong_bytes(int rank) {
    long wrong = 0;
    for (size_t bytes = 1; bytes <= LONGEST; bytes = 3 * bytes + 1) {
        for (size_t i = 0; i < bytes; i++) outgoing[i] = pattern(job.rank, bytes, i);
        swap(rank, bytes, 1);
        for (size_t i = 0; i < bytes; i++) wrong += incoming[i] != pattern(rank, bytes, i);
    }
    return wrong;
}

/* The receiver times it, from its word to begin. Returns 0 in the sender. */
static int64_t stream(int rank, bool sends) {
    int64_t start = clock_nanoseconds();
    sends ? receive_bytes(rank, NULL, 0) : send_bytes(rank, NULL, 0);
    for (int count = 0; count < STREAMED; count++)
        sends ? send_bytes(rank, outgoing, LONGEST) : receive_bytes(rank, incoming, LONGEST);
    return sends ? 0 : clock_nanoseconds() - start;
}

static void measure(int rank, struct measured_link *result) {
    result->wrong_bytes = count_wrong_bytes(rank);
    size_t bounces = SIZE_MAX, streamed = SIZE_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        bounces = min_size(bounces, (size_t)swap(rank, sizeof(double), BOUNCES));
        int64_t first = stream(rank, job.rank < rank);
        streamed = min_size(streamed, (size_t)(first + stream(rank, job.rank > rank)));
    }
    result->microseconds = (double)bounces / (2.0 * BOUNCES * MICROSECOND);
    result->bytes_per_second = (double)SECOND * STREAMED * LONGEST / (double)streamed;
    const struct link *link = &context_peer(&comm_world.user, rank)->link;
    snprintf(result->way, sizeof result->way, "%s", link->transport->name);
    if (link->transport->describe) link->transport->describe(link, result->way, sizeof result->way);
}

static void describe_system(char *text, size_t room) {
    struct utsname system;
    struct adapters adapters;
    uname(&system);
    adapters_survey(&adapters);
    size_t limit = verbs_locked_limit();
    snprintf(text, room,
             limit == SIZE_MAX ? "Linux %s; ulimit -l unlimited" : "Linux %s; ulimit -l %zu",
             system.release, limit / 1024);
    for (const struct adapter *each = adapters.at; each < adapters.at + adapters.count; each++)
        snprintf(text + strlen(text), room - strlen(text), "; %s (%s, %d Gb/s)", each->name,
                 adapter_kind_name(each->kind), each->gigabits);
}

/* In a round, those whose numbers add up to its sum meet. The sums are spread, so that a tester
 * meets both near and far hosts. */
static void take_part(struct tester *testers, int count, int own) {
    struct tester *tester = &testers[own];
    int rounds = count < MOST_PARTNERS ? count : MOST_PARTNERS;
    describe_system(tester->system, sizeof tester->system);
    for (int round = 0; round < rounds; round++) {
        int partner = (round * count / rounds + count - own) % count;
        if (partner == own) continue;
        struct measured_link *link = &tester->links[tester->link_count++];
        link->from = partner;
        measure(testers[partner].rank, link);
    }
    if (own) send_bytes(0, tester, sizeof *tester);
    for (int other = 1; !own && other < count; other++)
        receive_bytes(testers[other].rank, &testers[other], sizeof *testers);
}

static bool write_reports(const struct tester *testers, int count, const char *path) {
    char usual[64];
    snprintf(usual, sizeof usual, "sluice-network-%08x.txt", job.id);
    bool right = network_report(testers, count, false, stdout);
    FILE *file = fopen(path ? path : usual, path ? "we" : "wxe");
    if (file) network_report(testers, count, true, file);
    if (!file || fclose(file)) {
        warn_user("cannot write %s: %s", path ? path : usual, strerror(errno));
        return false;
    }
    printf("The full report is in %s.\n", path ? path : usual);
    return right;
}

int command_network(char **arguments) {
    if (*arguments && (strcmp(*arguments, "--output") != 0 || !arguments[1] || arguments[2])) {
        warn_user("network takes only --output FILE");
        return EXIT_USAGE;
    }
    engine_enter();
    must(world_init_thread(SL_THREAD_SINGLE, &(int){0}));
    int count = 0, own = -1, status = EXIT_SUCCESS;
    struct tester *testers = must_allocate((size_t)(job.host_count > 1 ? job.host_count : job.size),
                                           sizeof *testers, "hosts");
    for (int rank = 0; rank < job.size; rank++) {
        if (job.host_count > 1 && boot_local_rank_of(rank)) continue;
        if (rank == job.rank) own = count;
        testers[count++].rank = rank;
    }
    if (count == 1) {
        warn_user("network needs a launcher and two ranks, as in: mpirun -N 1 sluice network");
        status = EXIT_USAGE;
    } else if (own >= 0) {
        take_part(testers, count, own);
        if (!own && !write_reports(testers, count, *arguments ? arguments[1] : NULL))
            status = EXIT_FAILURE;
    }
    free(testers);
    must(world_finalize());
    engine_leave();
    return status;
}
