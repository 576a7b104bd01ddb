/* Joining a job that Sluice's mpirun started. */
#include "base/environment.h"
#include "base/error.h"
#include "boot/ledger.h"
#include "boot/method.h"
#include "boot/protocol.h"
#include "os/socket.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int launcher = -1;
static struct bytes welcome;
static struct reader records; /* Mapped. */

socklen_t launcher_address(const char *name, struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = min_size(strlen(name), sizeof address->sun_path - 1);
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

static int lost_launcher(void) {
    return FAIL(SL_ERR_OTHER, "lost the connection to mpirun: it has ended");
}

/* Allocates nothing, since it may have to say that memory has run out. */
static int tell(uint32_t kind, const void *data, size_t bytes) {
    struct header header = {.bytes = (uint32_t)bytes, .kind = kind, .rank = job.rank};
    bool sent =
        socket_send_all(launcher, &header, sizeof header) && socket_send_all(launcher, data, bytes);
    return sent ? SL_SUCCESS : lost_launcher();
}

static bool receive(void *to, size_t bytes, int *fd) {
    char *next = to;
    for (ssize_t got; bytes; next += got, bytes -= (size_t)got)
        if ((got = socket_receive_descriptor(launcher, next, bytes, fd)) <= 0) return false;
    return true;
}

/* Sends a request and waits for an answer of the kind expected, which has a descriptor. */
static int ask(uint32_t kind, const void *data, size_t bytes, uint32_t expected,
               struct bytes *answer, int *fd) {
    struct header header;
    if (tell(kind, data, bytes) || !receive(&header, sizeof header, fd) ||
        header.bytes > MESSAGE_MAX_BYTES ||
        !receive(bytes_reserve(answer, header.bytes), header.bytes, fd))
        return lost_launcher();
    answer->length = header.bytes;
    if (header.kind == expected && *fd < 0 && expected != RANK_VARIABLES)
        return FAIL(SL_ERR_OTHER, "no descriptor is free for shared memory; raise `ulimit -n`");
    if (header.kind == expected) return SL_SUCCESS;
    if (header.kind == RANK_TAKEN) return JOIN_TAKEN;
    return FAIL(SL_ERR_OTHER, "mpirun refused: %.*s", (int)answer->length, answer->data);
}

/* What grows with the job comes as a file, of which a host has one copy. */
static int ask_for_file(uint32_t kind, const void *data, size_t bytes, struct reader *mapped) {
    struct bytes answer = {0};
    int fd = -1, error = ask(kind, data, bytes, RANK_TABLE, &answer, &fd);
    bytes_free(&answer);
    if (error) return error;
    size_t length = (size_t)lseek(fd, 0, SEEK_END);
    void *start = mmap(NULL, length, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (start == MAP_FAILED)
        return FAIL(SL_ERR_NO_MEM, "no memory for the description of %d ranks", job.size);
    if (mapped->data) munmap((void *)mapped->data, mapped->length);
    *mapped = (struct reader){start, length, false};
    return SL_SUCCESS;
}

static int read_welcome(struct reader *rest) {
    job.launcher_pid = socket_peer_pid(launcher);
    job.appnum = get_int(rest);
    job.program_size = get_int(rest);
    uint32_t earlier_programs = (uint32_t)get_int(rest);
    job.launch_id = (uint32_t)get_int(rest);
    job.id = (uint32_t)(((uint64_t)job.launch_id - 1 + earlier_programs) % UINT32_MAX + 1);
    get_exactly(rest, job.secret, sizeof job.secret);
    job.size = get_int_between(rest, job.rank + 1, INT_MAX);
    job.universe_size = get_int(rest);
    job.host_processors = get_int(rest);
    job.keeps_ledger = get_int(rest);
    job.survives = get_int(rest);
    size_t bytes;
    const struct seat *seats = get_block(rest, &bytes);
    job.seats = bytes ? seats : NULL;
    if (rest->length || rest->failed) return boot_read_layout(*rest);
    struct reader layout = {0};
    int error = ask_for_file(RANK_LAYOUT, NULL, 0, &layout);
    return error ? error : boot_read_layout(layout);
}

static int connect_to(const char *name) {
    struct sockaddr_un address;
    socklen_t length = launcher_address(name, &address);
    launcher = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (launcher < 0)
        return FAIL(SL_ERR_OTHER, "cannot make a socket to reach mpirun: %s", strerror(errno));
    if (TEMP_FAILURE_RETRY(connect(launcher, (struct sockaddr *)&address, length)))
        return FAIL(SL_ERR_OTHER,
                    "cannot reach mpirun (%s): it has ended, or this process is in another network "
                    "namespace",
                    strerror(errno));
    /* Anybody may take the name once mpirun has gone. */
    if (socket_is_own_users(launcher)) return SL_SUCCESS;
    return FAIL(SL_ERR_OTHER, "mpirun's socket belongs to another user; a rank must keep its user");
}

static int connect_to_launcher(void) {
    const char *contact = getenv(LAUNCHER_VARIABLE);
    char *name = NULL;
    long rank = contact ? strtol(contact, &name, 10) : -1;
    if (rank < 0 || rank >= INT_MAX || *name != ':')
        return FAIL(SL_ERR_OTHER, LAUNCHER_VARIABLE " was changed; only mpirun should set it");
    job.rank = (int)rank;
    return connect_to(name + 1);
}

static void disconnect(void) {
    if (launcher >= 0) close(launcher);
    launcher = -1;
}

int boot_fetch_variables(const char *socket_name, int ancestor) {
    struct bytes answer = {0};
    int error = connect_to(socket_name);
    if (!error)
        error = ask(CALLER_ASKS_VARIABLES, &ancestor, sizeof ancestor, RANK_VARIABLES, &answer,
                    &(int){-1});
    disconnect();
    for (struct reader texts = reader_of(&answer); !error && texts.length && !texts.failed;) {
        char *value = (char *)get_text(&texts), *name = strsep(&value, "=");
        if (value) environment_set(name, value, true);
    }
    bytes_free(&answer);
    return error;
}

static bool offered(void) {
    return getenv(LAUNCHER_VARIABLE);
}

static int join(void) {
    int error = connect_to_launcher();
    if (!error)
        error = ask(RANK_JOIN, &(int){PROTOCOL_VERSION}, sizeof(int), RANK_WELCOME, &welcome,
                    &job.segment_fd);
    if (!error) error = read_welcome(&(struct reader){welcome.data, welcome.length, false});
    if (error) {
        disconnect();
        return error;
    }
    /* Standard output may be a pipe, where a crash would take a whole buffer of last words with it.
     * A buffer of one byte means that the program has turned buffering off. */
    if (__fbufsize(stdout) != 1) {
        setvbuf(stdout, NULL, _IOLBF, 0);
        fflush(stdout);
    }
    return SL_SUCCESS;
}

void boot_hand_in_ledger(const void *ledger, size_t bytes) {
    tell(RANK_LEDGER, ledger, bytes);
}

bool boot_hand_in_last_snapshot(const struct bytes *snapshot) {
    return launcher >= 0 && !tell(RANK_LAST_SNAPSHOT, snapshot->data, snapshot->length);
}

static void leave(void) {
    tell(RANK_LEAVE, NULL, 0);
    bytes_free(&welcome);
    disconnect();
}

/* Stays until mpirun hangs up, so that no other rank can see this one go and be blamed first. */
static void end_job(int code) {
    if (!tell(RANK_ABORT, &code, sizeof code)) receive(&code, sizeof code, &code);
}

static void tell_stage(enum boot_stage stage) {
    tell(stage == STAGE_LISTENING ? RANK_LISTENS : RANK_FINALIZES, NULL, 0);
}

static int next_death(void) {
    struct header header;
    bool named = receive(&header, sizeof header, &(int){-1}) && header.kind == RANK_DIED &&
                 header.rank < job.size;
    return named ? header.rank : -1;
}

static int exchange(const void *record, size_t bytes) {
    return ask_for_file(RANK_EXCHANGE, record, record ? bytes : 0, &records);
}

static struct reader host_record(int host) {
    struct reader block = get_indexed(records, host), record = {0};
    record.data = get_block(&block, &record.length);
    return record;
}

const struct boot_method boot_by_mpirun = {offered, join,    exchange,   host_record,
                                           leave,   end_job, tell_stage, next_death};
