/* The event loop that each of the launcher's processes runs: descriptors, timers and signals. */
#pragma once

#include "base/list.h"

#include <sys/epoll.h>

struct watch {
    int fd;
    uint32_t events; /* 0 while it is not watched. */
    void (*ready)(struct watch *watch);
};

/* Not running when zeroed. */
struct timer {
    struct list link;
    int64_t due;
    void (*expired)(struct timer *timer);
};

/* `signalled` hears the signals that process_prepare blocked, except SIGCHLD and SIGPIPE. */
void loop_open(void (*signalled)(int signal));
_Noreturn void loop_run(void);

/* With no events it stops watching, after which the watch may be freed. */
void loop_watch(struct watch *watch, uint32_t events);

/* Stops watching, closes the descriptor and sets it to -1. Does nothing if it is -1. */
void loop_close(struct watch *watch);

/* The timers' clock, in nanoseconds. It leaves out the time for which this process was stopped. */
int64_t loop_time(void);

/* Starts or restarts a timer that fires once. */
void timer_start(struct timer *timer, int64_t nanoseconds, void (*expired)(struct timer *timer));
void timer_stop(struct timer *timer);
bool timer_is_running(const struct timer *timer);
