/* PMI-1 and PMI-2, spoken on the socket in PMI_FD. In both, a request of `name=value` fields gets
 * one such answer; they differ in framing and in words. */
#include "base/error.h"
#include "boot/boot.h"
#include "boot/pmi/store.h"
#include "os/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Values are limited text, so they go as pieces in hexadecimal. The last piece is a short one. */
enum { PIECE_BYTES = 256, MESSAGE_MAX = 2048, NAME_MAX_BYTES = 257, LENGTH_DIGITS = 6 };

static int launcher = -1;
static bool version_2;
static char store_name[NAME_MAX_BYTES];
static char answer[MESSAGE_MAX];

/* -1 unless the text starts with a number from 0 up. */
static int number(const char *text) {
    char *end;
    long value = text ? strtol(text, &end, 10) : -1;
    return value < 0 || value > INT_MAX || end == text ? -1 : (int)value;
}

/* The value in the last answer, running on to the answer's end; NULL if there is none. */
static const char *field(const char *name) {
    size_t length = strlen(name);
    const char *separator = version_2 ? ";" : " ";
    for (const char *at = answer; *at; at += strcspn(at, separator)) {
        at += strspn(at, separator);
        if (strncmp(at, name, length) == 0 && at[length] == '=') return at + length + 1;
    }
    return NULL;
}

/* A request is written with spaces between its fields, whatever the version. */
static bool send_request(const char *request) {
    char message[MESSAGE_MAX + LENGTH_DIGITS + 2];
    int length = version_2
                     ? sprintf(message, "%-*zu%s;", LENGTH_DIGITS, strlen(request) + 1, request)
                     : sprintf(message, "%s\n", request);
    for (int i = LENGTH_DIGITS; version_2 && i < length; i++)
        if (message[i] == ' ') message[i] = ';';
    return socket_send_all(launcher, message, (size_t)length);
}

static bool answer_is_whole(size_t length) {
    if (!version_2) return length > 0 && answer[length - 1] == '\n';
    return length >= LENGTH_DIGITS && length - LENGTH_DIGITS == (size_t)number(answer);
}

static bool receive_answer(void) {
    size_t length = 0;
    while (!answer_is_whole(length)) {
        ssize_t got =
            TEMP_FAILURE_RETRY(read(launcher, answer + length, sizeof answer - 1 - length));
        if (got <= 0) return false;
        length += got;
        answer[length] = '\0';
    }
    if (!version_2) answer[length - 1] = '\0';
    return true;
}

PRINTF_LIKE(1, 2) static int ask(const char *format, ...) {
    char request[MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(request, sizeof request, format, arguments);
    va_end(arguments);
    /* Only the command is quoted in errors: a value may hold the job's secret. */
    int command = (int)strcspn(request, " ");
    if (!send_request(request) || !receive_answer())
        return FAIL(SL_ERR_OTHER, "lost the launcher's PMI connection at '%.*s'", command, request);
    if (field("rc") && number(field("rc")) != 0)
        return FAIL(SL_ERR_OTHER, "the launcher refused the PMI request '%.*s': %.200s", command,
                    request, answer);
    return SL_SUCCESS;
}

/* Under a second launcher, PMI_FD may be left over from the first, with its socket closed. */
static bool offered(void) {
    struct stat file;
    return getenv("PMI_PORT") ||
           (fstat(number(getenv("PMI_FD")), &file) == 0 && S_ISSOCK(file.st_mode));
}

static int greet_version_1(void) {
    int error = ask("cmd=init pmi_version=1 pmi_subversion=1");
    if (!error) error = ask("cmd=get_my_kvsname");
    if (error) return error;
    const char *name = field("kvsname");
    if (!name) return FAIL(SL_ERR_OTHER, "the launcher's PMI store has no name: %.200s", answer);
    snprintf(store_name, sizeof store_name, "%.*s", (int)strcspn(name, " "), name);
    if (!ask("cmd=get_universe_size")) job.universe_size = number(field("size"));
    return ask("cmd=get_appnum");
}

static int greet_version_2(const char *job_name) {
    int error = ask("cmd=init pmi_version=2 pmi_subversion=0");
    if (error) return error;
    version_2 = true;
    snprintf(store_name, sizeof store_name, "%s", job_name);
    return ask("cmd=fullinit pmijobid=%s pmirank=%d threaded=FALSE", store_name, job.rank);
}

static int open_store(void) {
    launcher = number(getenv("PMI_FD"));
    job.rank = number(getenv("PMI_RANK"));
    job.size = number(getenv("PMI_SIZE"));
    if (launcher < 0)
        return FAIL(SL_ERR_OTHER, "the launcher offers PMI on a port (PMI_PORT), but Sluice needs "
                                  "an inherited socket (PMI_FD); leave out mpiexec's -pmi-port");
    if (job.rank < 0 || job.rank >= job.size)
        return FAIL(SL_ERR_OTHER, "the launcher set PMI_FD without a valid PMI_RANK and PMI_SIZE");
    fcntl(launcher, F_SETFD, FD_CLOEXEC);
    /* Launchers that mean PMI-2, such as Slurm's, name the job. */
    const char *job_name = getenv("PMI_JOBID");
    int error = job_name ? greet_version_2(job_name) : greet_version_1();
    job.appnum = number(field("appnum"));
    return error;
}

static void close_store(void) {
    ask("cmd=finalize");
    close(launcher);
    launcher = -1;
    version_2 = false;
}

static int put(const char *key, const void *value, size_t bytes) {
    int error = SL_SUCCESS;
    for (size_t start = 0; start <= bytes && !error; start += PIECE_BYTES) {
        char text[2 * PIECE_BYTES + 1] = "";
        for (size_t i = 0; i < min_size(PIECE_BYTES, bytes - start); i++)
            sprintf(text + 2 * i, "%02x", ((const uint8_t *)value)[start + i]);
        error = ask("cmd=%s%s key=sluice-%s-%d-%zu value=x%s",
                    version_2 ? "kvs-put" : "put kvsname=", version_2 ? "" : store_name, key,
                    job.rank, start, text);
    }
    return error;
}

static int fence(void) {
    return ask(version_2 ? "cmd=kvs-fence" : "cmd=barrier_in");
}

static int get(int rank, const char *key, struct bytes *value) {
    for (size_t start = 0, bytes = PIECE_BYTES; bytes == PIECE_BYTES; start += PIECE_BYTES) {
        int error =
            ask("cmd=%s=%s key=sluice-%s-%d-%zu",
                version_2 ? "kvs-get srcid=-1 jobid" : "get kvsname", store_name, key, rank, start);
        if (error) return error;
        const char *text = field("value");
        if (!text || *text++ != 'x')
            return FAIL(SL_ERR_OTHER, "rank %d gave no %s: does it use Sluice too?", rank, key);
        bytes = strspn(text, "0123456789abcdef") / 2;
        for (size_t i = 0; i < bytes; i++) {
            uint8_t byte = strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
            bytes_append(value, &byte, 1);
        }
    }
    return SL_SUCCESS;
}

static void end_job(int status) {
    char request[64];
    snprintf(request, sizeof request,
             version_2 ? "cmd=abort isworld=TRUE msg=status-%d" : "cmd=abort exitcode=%d", status);
    send_request(request);
}

const struct store socket_store = {offered, open_store, close_store, put, fence, get, end_job};
