/* What ranks have started: it must neither outlive the job nor lose the output that it holds. */
#include "keeper/job.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The kernel signals a pipe's owner when the writer has gone, so this works even if the keeper is
 * killed together with mpirun. Ranks cannot share a pipe: older kernels signal at every close. */
int lifeline_open(void) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) return -1;
    fcntl(ends[0], F_SETFD, 0);
    return ends[0];
}

void lifeline_attach(int lifeline, pid_t group) {
    if (lifeline < 0) return;
    fcntl(lifeline, F_SETOWN, -group);
    fcntl(lifeline, F_SETSIG, SIGKILL);
    if (group) fcntl(lifeline, F_SETFL, O_ASYNC);
    close(lifeline);
}

static void read_start(const char *name, pid_t pid, char *text, size_t room) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = read(fd, text, room - 1);
    text[got < 0 ? 0 : got] = '\0';
    close(fd);
}

/* Whether its standard input is a pipe that nobody writes any more, and not the job's own. */
static bool reads_finished_pipe(pid_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd/0", pid);
    struct stat input;
    if (stat(path, &input) || !S_ISFIFO(input.st_mode) || input_is(input.st_ino)) return false;
    struct pollfd end = {.fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    poll(&end, 1, 0);
    close(end.fd);
    return end.revents & POLLHUP;
}

bool filter_is_working(pid_t ancestor) {
    char children[4096], status[128], *next = children;
    read_start("children", ancestor, children, sizeof children);
    for (pid_t pid; (pid = (pid_t)strtol(next, &next, 10)) > 0;) {
        read_start("stat", pid, status, sizeof status);
        const char *state = strrchr(status, ')');
        bool is_working = state && (!strncmp(state, ") R", 3) || !strncmp(state, ") D", 3));
        if ((is_working && reads_finished_pipe(pid)) || filter_is_working(pid)) return true;
    }
    return false;
}
