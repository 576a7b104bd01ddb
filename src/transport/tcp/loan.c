#include "transport/tcp/loan.h"

#include "base/settings.h"
#include "os/peer_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SHORTEST_LOAN = 16 << 10,
    LONGEST_COPY = 128 << 10,
    LOANS = 16,
    /* One receipt covers all earlier loans, so copies ask for one only when this few are left. */
    FEW_LOANS = LOANS / 2,
    PIPE_BYTES = 256 << 10,
};

struct loan {
    struct packet packet;
    struct connection *connection;
    struct packet *original; /* NULL if its payload was copied. */
    bool asks_receipt;
    size_t frame_bytes;
    _Alignas(CACHE_LINE) char frame[FRAME_HEAD_MAX + LONGEST_COPY];
};

static struct {
    /* A mapping of its own: unmapping leaves pages that are still lent as they are. */
    struct loan *all, *spare[LOANS];
    int spare_count, originals;
    bool refused; /* By the kernel. Some containers forbid vmsplice. */
    int pipe[2];
    const struct loan *piped; /* Whose next `piped_bytes` are in the pipe. */
    size_t piped_bytes;
    struct copy_costs costs;
} loans;

static struct loan *loan_of(const struct packet *packet) {
    return CONTAINER_OF(packet, struct loan, packet);
}

static bool open_loans(void) {
    if (pipe2(loans.pipe, O_CLOEXEC | O_NONBLOCK)) return false;
    /* A user who is over the limit on pipes' pages gets two, and then copying is faster. */
    void *all = fcntl(loans.pipe[0], F_SETPIPE_SZ, PIPE_BYTES) < 0
                    ? MAP_FAILED
                    : mmap(NULL, LOANS * sizeof(struct loan), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (all == MAP_FAILED) {
        close(loans.pipe[0]);
        close(loans.pipe[1]);
        return false;
    }
    loans.all = all;
    for (; loans.spare_count < LOANS; loans.spare_count++)
        loans.spare[loans.spare_count] = &loans.all[loans.spare_count];
    return true;
}

bool loan_suits(const struct packet *packet) {
    size_t bytes = packet->payload.bytes;
    if (bytes < SHORTEST_LOAN || loans.refused || packet->position || is_loan(packet)) return false;
    /* An eager message must not wait for a receiver that computes. */
    return bytes <= LONGEST_COPY ||
           (!packet->payload.type && bytes > (size_t)settings.tcp_eager_limit);
}

bool loans_all_out(void) {
    return loans.all && !loans.spare_count;
}

static void end_loan(struct loan *loan) {
    struct packet *original = loan->original;
    loans.spare[loans.spare_count++] = loan;
    if (!original) return;
    loans.originals--;
    original->sent(original);
}

static void empty_pipe(void) {
    for (char scrap[4096]; read(loans.pipe[0], scrap, sizeof scrap) > 0;) {
    }
    loans.piped = NULL;
}

static void loan_written(struct packet *packet) {
    struct loan *loan = loan_of(packet);
    if (loans.piped == loan) empty_pipe(); /* The connection broke. */
    if (loan->connection->state == CLOSED)
        end_loan(loan);
    else
        list_append(&loan->connection->loans, &packet->queue);
}

static void append_payload(struct loan *loan, const struct buffer *payload) {
    char *backlog = loan->frame + loan->frame_bytes;
    if (payload->type)
        buffer_read(payload, 0, backlog, payload->bytes);
    else
        copy_for_peer(&loans.costs, backlog, payload->base, payload->bytes);
    loan->frame_bytes += payload->bytes;
}

struct packet *loan_make(struct connection *connection, struct packet *original, bool *copied) {
    if (!loans.all) loans.refused = !open_loans();
    if (!loans.spare_count) return NULL;
    struct loan *loan = loans.spare[--loans.spare_count];
    *copied = original->payload.bytes <= LONGEST_COPY;
    loan->packet = (struct packet){.payload = original->payload,
                                   .sent = loan_written,
                                   .kind = FRAME_LOAN,
                                   .header_bytes = original->header_bytes};
    loan->connection = connection;
    loan->original = *copied ? NULL : original;
    loans.originals += !*copied;
    loan->asks_receipt = !*copied || loans.spare_count < FEW_LOANS;
    loan->frame_bytes = frame_write_head(loan->frame, original, loan->asks_receipt);
    if (*copied) append_payload(loan, &original->payload);
    return &loan->packet;
}

size_t loan_pieces(const struct packet *packet, struct iovec pieces[2]) {
    struct loan *loan = loan_of(packet);
    size_t count = 0, done = min_size(packet->position, loan->frame_bytes);
    size_t offset = packet->position - done;
    if (done < loan->frame_bytes)
        pieces[count++] = (struct iovec){loan->frame + done, loan->frame_bytes - done};
    if (loan->original)
        pieces[count++] =
            (struct iovec){packet->payload.base + offset, packet->payload.bytes - offset};
    return count;
}

/* splice has no MSG_NOSIGNAL, and the program's own handling of SIGPIPE is not ours to change.
 * Unlike send, it gives way to a pending signal even when it would not block. */
static ssize_t splice_quietly(int socket) {
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    ssize_t sent = TEMP_FAILURE_RETRY(
        splice(loans.pipe[0], NULL, socket, NULL, loans.piped_bytes, SPLICE_F_NONBLOCK));
    int error = errno;
    /* A break after the first bytes raises the signal and still returns their count. */
    if (sent != (ssize_t)loans.piped_bytes && !sigismember(&before, SIGPIPE))
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return sent;
}

bool loan_splice(const struct packet *packet, ssize_t *sent) {
    const struct loan *loan = loan_of(packet);
    if (loans.piped != loan) {
        if (loans.piped || loans.refused) return false;
        struct iovec pieces[2];
        ssize_t piped =
            vmsplice(loans.pipe[1], pieces, loan_pieces(packet, pieces), SPLICE_F_NONBLOCK);
        loans.refused = piped < 0 && errno != EFAULT;
        if (piped < 0) return false;
        loans.piped = loan;
        loans.piped_bytes = (size_t)piped;
    }
    *sent = splice_quietly(loan->connection->socket);
    if (*sent < 0 && (errno == EPERM || errno == ENOSYS || errno == EINVAL)) {
        loans.refused = true;
        empty_pipe();
        return false;
    }
    if (*sent > 0 && !(loans.piped_bytes -= (size_t)*sent)) loans.piped = NULL;
    return true;
}

bool loans_take_receipt(struct connection *connection) {
    while (!list_empty(&connection->loans)) {
        struct loan *loan = CONTAINER_OF(connection->loans.next, struct loan, packet.queue);
        bool asked = loan->asks_receipt;
        list_remove(&loan->packet.queue);
        end_loan(loan);
        if (asked) return true;
    }
    return false;
}

void loans_write_off(struct connection *connection) {
    while (loans_take_receipt(connection)) {
    }
}

bool loans_busy(void) {
    return loans.originals;
}

void loans_close(void) {
    if (loans.all) {
        munmap(loans.all, LOANS * sizeof(struct loan));
        close(loans.pipe[0]);
        close(loans.pipe[1]);
    }
    memset(&loans, 0, sizeof loans);
}
