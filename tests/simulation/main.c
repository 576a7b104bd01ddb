/* Usage: simulate [SEEDS [deaths | contract | malformed]]
 *
 * Runs a simulated job for each seed from SLUICE_TEST_SEED on, and prints those that fail. A seed
 * draws the hosts, the wires' faults, the library's settings and the program. With `deaths`,
 * the job outlives some of its ranks. With the others, three ranks test the transport against the
 * contract instead. */
#include "os/futex.h"
#include "random.h"
#include "simulation/world.h"

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#define ONE_OF(...) \
    ((const int[]){__VA_ARGS__}[world_roll(sizeof((const int[]){__VA_ARGS__}) / sizeof(int))])

/* A loop that never lets another fibre run is a hang too. */
enum { PROCESSOR_SECONDS_PER_SEED = 30 };

struct world world;

static bool contract;
static void *(*mains[SIMULATED_RANKS_MAX])(void *);

/* The loader takes each file for a different library. */
static void load_ranks(void) {
    int original = open(RANK_LIBRARY, O_RDONLY);
    for (int rank = 0; rank < SIMULATED_RANKS_MAX; rank++) {
        int copy = memfd_create("rank", 0);
        if (sendfile(copy, original, &(off_t){0}, INT32_MAX) <= 0) err(1, "%s", RANK_LIBRARY);
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), copy);
        void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (!library) errx(1, "%s", dlerror());
        mains[rank] = (void *(*)(void *))dlsym(library, contract ? "contract_main" : "rank_main");
    }
}

static void set(const char *name, int value) {
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    setenv(name, text, true);
}

static void draw_hosts(void) {
    world.size = contract ? 3 : 2 + world_roll(SIMULATED_RANKS_MAX - 1);
    bool share = !contract && world_roll(2);
    for (int rank = 0; rank < world.size; rank++) {
        bool joins = share && rank && world_roll(3);
        world.host_of[rank] = joins ? world_roll(world.host_count) : world.host_count++;
    }
    for (int host = 0; host < world.host_count; host++)
        world.segment_of_host[host] = memfd_create("segment", 0);
    world.host_processors = ONE_OF(1, 1, SIMULATED_RANKS_MAX);
}

static void draw_wires(void) {
    world.pace = ONE_OF(2, 10, 40, 200) * MICROSECOND;
    world.latency = ONE_OF(1, 1, 4, 20) * world.pace;
    world.fragment_bytes = contract ? ONE_OF(9000, 1 << 16) : ONE_OF(1, 3, 17, 100, 1500, 1 << 16);
    world.wire_capacity = (size_t)world.fragment_bytes * ONE_OF(1, 16, 64, 1 << 12);
    world.eager_limit = ONE_OF(64, 200, 4 << 10, 128 << 10);
    world.rdma_threshold = ONE_OF(1, 300, 20000, INT32_MAX);
    world.longest_region = 16 + (size_t)world.fragment_bytes * ONE_OF(1, 4, 64);
    world.offloads = ONE_OF(0, 1, 2, 2);
    list_init(&world.regions);
    world.largest_message = (int)min_size(64 + 16 * (size_t)world.fragment_bytes, 1 << 17);
    for (int from = 0; from < world.size; from++)
        for (int to = 0; to < world.size; to++) list_init(&world.wires[from][to].fragments);
}

static void draw_settings(void) {
    setenv("SLUICE_TRANSPORTS", "self,shm", true);
    bool routed = !contract && !world_roll(4);
    bool overflows = routed && world_roll(2);
    setenv("SLUICE_ROUTER", overflows ? "auto" : routed ? "on" : "off", true);
    set("SLUICE_ROUTER_CONNECTION_BUDGET", 1 + world_roll(2));
    /* Relayed queries about standstills would fill a wire of only some hundred bytes a second. */
    if (routed) world.wire_capacity = max_size(world.wire_capacity, 64);
    set("SLUICE_ROUTER_DEGREE", 2);
    set("SLUICE_FLOW_BUDGET", ONE_OF(1, 1, 4 << 10, 64 << 10, 16 << 20));
    set("SLUICE_EAGER_LIMIT", ONE_OF(64, 1000, 32 << 10));
    set("SLUICE_SPIN_TIME", ONE_OF(0, 0, 100));
    set("SLUICE_SINGLE_COPY", world_roll(2));
    set("SLUICE_COLL_SHARED_AFTER", ONE_OF(0, 2, 16));
    set("SLUICE_COLL_FAN_IN", ONE_OF(0, 2));
    set("SLUICE_COLL_LATENCY", ONE_OF(0, 1, 100));
    set("SLUICE_COLL_BANDWIDTH", ONE_OF(0, 1000));
    set("SLUICE_RMA_BUDGET", ONE_OF(1, 4 << 10, 16 << 20));
    set("SLUICE_RMA_EAGER_SEND", world_roll(2));
    const char *fences[] = {"auto", "reduce_scatter", "allreduce", "alltoall", "sparse"};
    setenv("SLUICE_RMA_FENCE_METHOD", fences[world_roll(COUNT_OF(fences))], true);
}

static void draw_fates(void) {
    for (int rank = 0; rank < world.size; rank++)
        world.fates[rank] = (struct fate){-1, FOREVER, false};
    int victims = world.survives ? 1 + world_roll(world.size - 1) : !contract && !world_roll(8);
    for (int step = world_roll(4); victims; victims--, step += world_roll(2))
        world.fates[world_roll(3) ? world_roll(world.size) : 0].step = step;
}

static bool simulate(uint64_t seed) {
    world.seed = seed;
    world.chance = random_next(&seed);
    world.now = world.last_progress = SECOND;
    draw_hosts();
    draw_wires();
    draw_settings();
    draw_fates();
    return fibres_run(mains);
}

/* In a process of its own, so that the libraries start afresh. Leaves the dice's last state, which
 * sums up the whole run, in `*trace`. */
static bool passes(uint64_t seed, uint64_t *trace) {
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){PROCESSOR_SECONDS_PER_SEED, RLIM_INFINITY});
        bool passed = simulate(seed);
        *trace = world.chance;
        _exit(!passed);
    }
    int status;
    if (waitpid(child, &status, 0) != child) err(1, "fork");
    if (!status) return true;
    fprintf(stderr, "SLUICE_TEST_SEED=%" PRIu64 " fails%s%s\n", seed,
            WIFSIGNALED(status) ? ": " : "",
            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "");
    return false;
}

int main(int count, char **arguments) {
    int seeds = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 1, failures = 0;
    uint64_t *trace =
        mmap(NULL, sizeof *trace, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    world.survives = count > 2 && !strcmp(arguments[2], "deaths");
    contract = count > 2 && !world.survives;
    world.sends_malformed = contract && !strcmp(arguments[2], "malformed");
    load_ranks();
    for (int i = 0; i < seeds; i++) failures += !passes(random_seed() + i, trace);
    printf("%d of %d seeds failed\n", failures, seeds);
    if (failures) return 1;
    uint64_t first_trace = *trace;
    if (!passes(random_seed() + seeds - 1, trace) || *trace != first_trace)
        errx(1, "the last seed ran differently a second time");
    return 0;
}
