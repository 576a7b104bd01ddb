#include "inspection.h"

#include "base/clock.h"
#include "base/prefix.h"
#include "diagnose/report.h"
#include "plumbing/loop.h"
#include "plumbing/process.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A job overruns its time limit by at most this much. */
enum { EXPLANATION_SECONDS = 60 };

void inspection_post_subtree(const struct launch *launch, const struct subtree *subtree,
                             bool starts_here) {
    struct bytes bytes = {0};
    put_int(&bytes, (int)launch->id);
    put_int(&bytes, launch->size);
    put_text(&bytes, basename(launch->programs->arguments.items[0]));
    put_int(&bytes, starts_here);
    put_int(&bytes, subtree->by_srun);
    put_subtree(&bytes, subtree, 0, subtree->names.count);
    int file = memfd_create(SUBTREE_FILE, MFD_CLOEXEC);
    if (file >= 0 && write(file, bytes.data, bytes.length) < 0) close(file);
    bytes_free(&bytes);
}

struct posted_subtree get_posted_subtree(struct reader *reader) {
    struct posted_subtree posted = {.job_id = (uint32_t)get_int(reader)};
    posted.size = get_int_between(reader, 1, INT_MAX);
    posted.program = get_text(reader);
    posted.starts_here = get_int(reader);
    bool by_srun = get_int(reader);
    posted.subtree = get_subtree(reader);
    posted.subtree.by_srun = by_srun;
    return posted;
}

static void agent_ended(struct child *agent, int wait_status) {
    (void)wait_status;
    free(agent);
}

void inspection_start_agent(int socket) {
    char *path = text_format("%s/" INSPECTOR_PATH, install_prefix());
    struct child *agent = array_new(1, sizeof *agent);
    agent->ended = agent_ended;
    fcntl(socket, F_SETFL, 0); /* It blocks. */
    struct command command = {.path = path,
                              .arguments = (char *[]){path, "--keepers-agent", NULL},
                              .environment = environ,
                              .streams = {socket, socket, STDERR_FILENO},
                              .own_group = true};
    if (process_start(agent, &command)) free(agent);
    free(path);
}

static struct child inspector;
static struct timer limit;
static void (*when_done)(void);

static void inspector_ended(struct child *child, int wait_status) {
    (void)child, (void)wait_status;
    timer_stop(&limit);
    when_done();
}

static void stop_inspector(struct timer *timer) {
    (void)timer;
    kill(inspector.pid, SIGKILL);
}

void inspection_explain(uint32_t job_id, void (*done)(void)) {
    char *path = text_format("%s/" INSPECTOR_PATH, install_prefix());
    char *id = text_format("%08x", job_id);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    when_done = done;
    inspector.ended = inspector_ended;
    struct command command = {.path = path,
                              .arguments = (char *[]){path, "why", "--for-mpirun", id, NULL},
                              .environment = environ,
                              .streams = {nothing, STDERR_FILENO, STDERR_FILENO}};
    if (process_start(&inspector, &command))
        done();
    else
        timer_start(&limit, (int64_t)EXPLANATION_SECONDS * SECOND, stop_inspector);
    close(nothing);
    free(path);
    free(id);
}
