/* The state that the mock's processes share. */
#include "mock.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

struct fabric *fabric;
struct counts counts;

static int fabric_file, spare_node;
static pid_t joined;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void rule_broken(const char *rule, const char *verb) {
    fprintf(stderr, "mock verbs: %s requires %s\n", verb, rule);
    abort();
}

static void name_file(char path[PATH_MAX], int number, const char *extension) {
    const char *directory = getenv("MOCK_VERBS_FABRIC");
    REQUIRE(directory);
    snprintf(path, PATH_MAX, "%s/%d.%s", directory, number, extension);
}

void fabric_lock(void) {
    pthread_mutex_lock(&mutex);
    while (flock(fabric_file, LOCK_EX)) REQUIRE(errno == EINTR);
}

void fabric_unlock(void) {
    flock(fabric_file, LOCK_UN);
    pthread_mutex_unlock(&mutex);
}

void mock_verbs_kill(union sigval unused) {
    (void)unused;
    fabric_lock();
    for (struct pair *pair = fabric->pairs + fabric->pair_count; pair > fabric->pairs; pair--)
        if (fabric->nodes[pair->node].process == getpid() && pair->state < IBV_QPS_ERR)
            pair->state = IBV_QPS_ERR;
    raise(SIGKILL);
}

static void map_fabric(void) {
    char path[PATH_MAX];
    name_file(path, 0, "fabric");
    fabric_file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    REQUIRE(!ftruncate(fabric_file, sizeof *fabric));
    fabric = mmap(NULL, sizeof *fabric, PROT_READ | PROT_WRITE, MAP_SHARED, fabric_file, 0);
    REQUIRE(fabric != MAP_FAILED);
    madvise(fabric, sizeof *fabric, MADV_RANDOM); /* Or reading ahead would swell the ranks. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    joined = getpid();
}

int fabric_join(void) {
    if (!fabric) map_fabric();
    fabric_lock();
    int node = spare_node ? spare_node : (int)++fabric->node_count;
    spare_node = 0;
    REQUIRE(node < NODES);
    fabric->nodes[node].process = getpid();
    fabric_unlock();
    return node;
}

void fabric_leave(int node) {
    if (!fabric->nodes[node].completions.capacity) spare_node = node;
}

static __attribute__((destructor)) void leave_counts(void) {
    if (joined != getpid()) return;
    char path[PATH_MAX];
    name_file(path, getpid(), "counts");
    FILE *file = fopen(path, "we");
    REQUIRE(file);
    fprintf(
        file,
        "sends %zu\ninline_sends %zu\nxrc_sends %zu\nwrites %zu\nreads %zu\nlargest_send %zu\n"
        "mtu %zu\nqueue_pairs %zu\nregistered %zu\nsleeps %zu\nleaks %d\ncompletion_queues %zu\n",
        counts.sends, counts.inline_sends, counts.xrc_sends, counts.writes, counts.reads,
        counts.largest_send, counts.mtu, counts.queue_pairs, counts.most_registered, counts.sleeps,
        counts.objects, counts.completion_queues);
    fprintf(file, "atomics %zu\n", counts.atomics);
    for (int device = 0; device < DEVICES; device++)
        fprintf(file, "reads_on_%d %zu\n", device, counts.reads_by_device[device]);
    fclose(file);
}

struct fifo fifo_new(uint32_t capacity, size_t item_bytes) {
    struct fifo fifo = {fabric->arena_used, item_bytes, capacity, 0, 0};
    fabric->arena_used += capacity * item_bytes;
    REQUIRE(fabric->arena_used <= ARENA_BYTES);
    return fifo;
}

static void *fifo_at(const struct fifo *fifo, uint32_t index) {
    return fabric->arena + fifo->place + (fifo->first + index) % fifo->capacity * fifo->item_bytes;
}

void *fifo_first(const struct fifo *fifo) {
    return fifo->count ? fifo_at(fifo, 0) : NULL;
}

void fifo_drop(struct fifo *fifo) {
    fifo->first = --fifo->count ? (fifo->first + 1) % fifo->capacity : 0;
}

bool fifo_push(struct fifo *fifo, const void *item) {
    if (fifo->count == fifo->capacity) return false;
    memcpy(fifo_at(fifo, fifo->count++), item, fifo->item_bytes);
    return true;
}

int node_open_channel(int node) {
    char path[PATH_MAX];
    name_file(path, node, "channel");
    mkfifo(path, 0600);
    return open(path, O_RDWR | O_CLOEXEC);
}

void node_complete(int node, struct completion completion) {
    bool room_in_completion_queue = fifo_push(&fabric->nodes[node].completions, &completion);
    REQUIRE(room_in_completion_queue);
    if (!fabric->nodes[node].armed) return;
    fabric->nodes[node].armed = false;
    int channel = node_open_channel(node);
    REQUIRE(write(channel, "", 1) == 1);
    close(channel);
}
