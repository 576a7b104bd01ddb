/* The machine's own limits for the ping-pong rows, with no MPI in the way. Build it with
 * -O2 -D_GNU_SOURCE. Prints "ROW MICROSECONDS" for a round trip between two processes. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e6 + t.tv_nsec / 1e3;
}

static void pin_to_nth_cpu(int n) {
    cpu_set_t allowed, one;
    sched_getaffinity(0, sizeof allowed, &allowed);
    CPU_ZERO(&one);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && n-- == 0) CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
}

/* One cache line each way. */
static double line_round_trip(atomic_long *lines, int me) {
    enum { TRIPS = 500000, APART = 32 };
    double start = now();
    for (long trip = 1; trip <= TRIPS; trip++)
        for (int sender = 0; sender < 2; sender++) {
            atomic_long *line = lines + sender * APART;
            if (me == sender)
                atomic_store_explicit(line, trip, memory_order_release);
            else
                while (atomic_load_explicit(line, memory_order_acquire) != trip) {
                }
        }
    return (now() - start) / TRIPS;
}

static double socket_round_trip(int fd, int me) {
    enum { TRIPS = 20000 };
    double word = 0, start = now();
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    for (long trip = 0; trip < TRIPS; trip++)
        for (int sender = 0; sender < 2; sender++) {
            if (me == sender)
                send(fd, &word, sizeof word, 0);
            else
                while (recv(fd, &word, sizeof word, MSG_DONTWAIT) < 0) {
                }
        }
    return (now() - start) / TRIPS;
}

int main(void) {
    atomic_long *lines =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *generic = (struct sockaddr *)&address;
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, generic, length) || listen(listener, 1) ||
        getsockname(listener, generic, &length) || connect(client, generic, length)) {
        perror("loopback");
        return 1;
    }
    int server = accept(listener, NULL, NULL), me = fork() == 0;
    pin_to_nth_cpu(me);
    double line = line_round_trip(lines, me), tcp = socket_round_trip(me ? client : server, me);
    if (me == 0) printf("shm/pingpong-tiny %.4f\ntcp/pingpong-tiny %.4f\n", line, tcp), wait(NULL);
    return 0;
}
