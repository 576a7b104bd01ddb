/* A thread cannot sleep on a futex and on descriptors at once. So sleepers use only the doorbell,
 * and in a job with a network this file's thread rings it when that network has traffic. */
#include "base/error.h"
#include "engine/state.h"
#include "host/doorbell.h"
#include "os/thread.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

static pthread_t watcher;
static bool started;
static int watched = -1, stop = -1;

static void *watch(void *unused) {
    for (struct epoll_event event;;) {
        if (epoll_wait(watched, &event, 1, -1) <= 0) continue;
        if (event.data.u32 == NO_ENDPOINT) return unused;
        doorbell_ring_own((int)event.data.u32);
    }
}

static int control(int operation, int descriptor, int endpoint) {
    /* One-shot, so that the thread sleeps through traffic that the program polls for itself. */
    return epoll_ctl(watched, operation, descriptor,
                     &(struct epoll_event){EPOLLIN | EPOLLONESHOT, .data.u32 = (uint32_t)endpoint});
}

int watch_open(void) {
    if (watched >= 0) return SL_SUCCESS;
    watched = epoll_create1(EPOLL_CLOEXEC);
    stop = eventfd(0, EFD_CLOEXEC);
    if (!control(EPOLL_CTL_ADD, stop, NO_ENDPOINT)) return SL_SUCCESS;
    return FAIL(SL_ERR_OTHER,
                "no descriptors are left to wait for the network with; check `ulimit -n`");
}

static void watch_descriptor(int descriptor, int endpoint) {
    if (descriptor < 0) return;
    if (control(EPOLL_CTL_MOD, descriptor, endpoint) &&
        control(EPOLL_CTL_ADD, descriptor, endpoint))
        fatal("cannot wait for the network: %s", strerror(errno));
    if (!started) watcher = thread_start("sluice-watch", watch, NULL);
    started = true;
}

uint32_t watch_arm(int own, unsigned bits) {
    uint32_t ticket = doorbell_arm(own, bits);
    FOR_EACH_NETWORK (network)
        FOR_EACH_RAIL (number, network, bits)
            watch_descriptor(network->transport->descriptor((int)number), (int)number % ENDPOINTS);
    return ticket;
}

int64_t watch_limit_sleep(unsigned bits, int64_t limit) {
    FOR_EACH_NETWORK (network)
        FOR_EACH_RAIL (number, network, network->transport->longest_sleep ? bits : 0)
            limit = (int64_t)min_size((size_t)limit,
                                      (size_t)network->transport->longest_sleep((int)number));
    return limit;
}

void watch_close(void) {
    if (watched < 0) return;
    eventfd_write(stop, 1);
    if (started) pthread_join(watcher, NULL);
    close(watched);
    close(stop);
    watched = stop = -1;
    started = false;
}
