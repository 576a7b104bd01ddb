#include "transport/tcp/zero_copy.h"

#include "base/settings.h"
#include "os/peer_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SHORTEST = 16 << 10,
    LONGEST_COPY = 128 << 10,
    BUFFERS = 16,
    /* One receipt covers all earlier sends, so copies ask for one only when this few are left. */
    FEW_BUFFERS = BUFFERS / 2,
    PIPE_BYTES = 256 << 10,
};

struct zero_copy {
    struct packet packet;
    struct connection *connection;
    struct packet *original; /* NULL if its payload was copied. */
    bool asks_receipt;
    size_t frame_bytes;
    _Alignas(CACHE_LINE) char frame[FRAME_HEAD_MAX + LONGEST_COPY];
};

/* A mapping of its own: unmapping leaves pages that the kernel holds as they are. */
struct zero_copy_pool {
    struct zero_copy *spare[BUFFERS];
    int spare_count;
    int pipe[2];
    const struct zero_copy *piped; /* Whose next `piped_bytes` are in the pipe. */
    size_t piped_bytes;
    struct copy_costs costs;
    struct zero_copy all[BUFFERS];
};

static atomic_bool refused; /* By the kernel. Some containers forbid vmsplice. */

static struct zero_copy *zero_copy_of(const struct packet *packet) {
    return CONTAINER_OF(packet, struct zero_copy, packet);
}

static struct zero_copy_pool *open_pool(void) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK)) return NULL;
    /* A user who is over the limit on pipes' pages gets two, and then copying is faster. */
    struct zero_copy_pool *pool =
        fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES) < 0
            ? MAP_FAILED
            : mmap(NULL, sizeof *pool, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pool == MAP_FAILED) {
        close(ends[0]);
        close(ends[1]);
        return NULL;
    }
    memcpy(pool->pipe, ends, sizeof ends);
    for (; pool->spare_count < BUFFERS; pool->spare_count++)
        pool->spare[pool->spare_count] = &pool->all[pool->spare_count];
    return pool;
}

bool zero_copy_suits(const struct packet *packet) {
    size_t bytes = packet->payload.bytes;
    if (bytes < SHORTEST || refused || packet->position || is_zero_copy(packet)) return false;
    /* An eager message must not wait for a receiver that computes. */
    return bytes <= LONGEST_COPY ||
           (!packet->payload.type && bytes > (size_t)settings.tcp_eager_limit);
}

bool zero_copy_all_out(const struct tcp_endpoint *tcp) {
    return tcp->zero_copies && !tcp->zero_copies->spare_count;
}

static void end_zero_copy(struct zero_copy *spliced) {
    struct tcp_endpoint *tcp = spliced->connection->tcp;
    struct packet *original = spliced->original;
    tcp->zero_copies->spare[tcp->zero_copies->spare_count++] = spliced;
    if (!original) return;
    tcp->unfinished--;
    original->sent(original);
}

static void empty_pipe(struct zero_copy_pool *pool) {
    for (char scrap[4096]; read(pool->pipe[0], scrap, sizeof scrap) > 0;) {
    }
    pool->piped = NULL;
}

static void zero_copy_written(struct packet *packet) {
    struct zero_copy *spliced = zero_copy_of(packet);
    struct zero_copy_pool *pool = spliced->connection->tcp->zero_copies;
    if (pool->piped == spliced) empty_pipe(pool); /* The connection broke. */
    if (spliced->connection->state == CLOSED)
        end_zero_copy(spliced);
    else
        list_append(&spliced->connection->zero_copies, &packet->queue);
}

struct packet *zero_copy_make(struct connection *connection, struct packet *original,
                              bool *copied) {
    struct zero_copy_pool *pool = connection->tcp->zero_copies;
    if (!pool && !(pool = connection->tcp->zero_copies = open_pool())) refused = true;
    if (!pool || !pool->spare_count) return NULL;
    struct zero_copy *spliced = pool->spare[--pool->spare_count];
    *copied = original->payload.bytes <= LONGEST_COPY;
    spliced->packet = (struct packet){.payload = original->payload,
                                      .sent = zero_copy_written,
                                      .kind = FRAME_ZERO_COPY,
                                      .header_bytes = original->header_bytes};
    spliced->connection = connection;
    spliced->original = *copied ? NULL : original;
    connection->tcp->unfinished += !*copied;
    spliced->asks_receipt = !*copied || pool->spare_count < FEW_BUFFERS;
    spliced->frame_bytes = frame_write_head(spliced->frame, original, spliced->asks_receipt);
    if (!*copied) return &spliced->packet;
    const struct buffer *payload = &original->payload;
    char *room = spliced->frame + spliced->frame_bytes;
    if (payload->type)
        buffer_read(payload, 0, room, payload->bytes);
    else
        copy_for_peer(&pool->costs, room, payload->base, payload->bytes);
    spliced->frame_bytes += payload->bytes;
    return &spliced->packet;
}

size_t zero_copy_pieces(const struct packet *packet, struct iovec pieces[2]) {
    struct zero_copy *spliced = zero_copy_of(packet);
    size_t count = 0, done = min_size(packet->position, spliced->frame_bytes);
    size_t offset = packet->position - done;
    if (done < spliced->frame_bytes)
        pieces[count++] = (struct iovec){spliced->frame + done, spliced->frame_bytes - done};
    if (spliced->original)
        pieces[count++] =
            (struct iovec){packet->payload.base + offset, packet->payload.bytes - offset};
    return count;
}

/* splice has no MSG_NOSIGNAL, and the program's own handling of SIGPIPE is not ours to change.
 * Unlike send, it gives way to a pending signal even when it would not block. */
static ssize_t splice_quietly(const struct zero_copy_pool *pool, int socket) {
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    ssize_t sent = TEMP_FAILURE_RETRY(
        splice(pool->pipe[0], NULL, socket, NULL, pool->piped_bytes, SPLICE_F_NONBLOCK));
    int error = errno;
    /* A break after the first bytes raises the signal and still returns their count. */
    if (sent != (ssize_t)pool->piped_bytes && !sigismember(&before, SIGPIPE))
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return sent;
}

bool zero_copy_splice(const struct packet *packet, ssize_t *sent) {
    const struct zero_copy *spliced = zero_copy_of(packet);
    struct zero_copy_pool *pool = spliced->connection->tcp->zero_copies;
    if (pool->piped != spliced) {
        if (pool->piped || refused) return false;
        struct iovec pieces[2];
        ssize_t piped =
            vmsplice(pool->pipe[1], pieces, zero_copy_pieces(packet, pieces), SPLICE_F_NONBLOCK);
        if (piped < 0 && errno != EFAULT) refused = true;
        if (piped < 0) return false;
        pool->piped = spliced;
        pool->piped_bytes = (size_t)piped;
    }
    *sent = splice_quietly(pool, spliced->connection->socket);
    if (*sent < 0 && (errno == EPERM || errno == ENOSYS || errno == EINVAL)) {
        refused = true;
        empty_pipe(pool);
        return false;
    }
    if (*sent > 0 && !(pool->piped_bytes -= (size_t)*sent)) pool->piped = NULL;
    return true;
}

bool zero_copy_take_receipt(struct connection *connection) {
    for (struct zero_copy *spliced;
         (spliced = LIST_FIRST(struct zero_copy, &connection->zero_copies, packet.queue));) {
        bool asked = spliced->asks_receipt;
        list_remove(&spliced->packet.queue);
        end_zero_copy(spliced);
        if (asked) return true;
    }
    return false;
}

void zero_copy_close(struct tcp_endpoint *tcp) {
    if (!tcp->zero_copies) return;
    close(tcp->zero_copies->pipe[0]);
    close(tcp->zero_copies->pipe[1]);
    munmap(tcp->zero_copies, sizeof *tcp->zero_copies);
}
