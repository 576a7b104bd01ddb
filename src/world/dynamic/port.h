/* Ports, at which the roots of two groups find each other. They come away with a bridge: an
 * intercommunicator between just the two of them. */
#pragma once

#include "comm/comm.h"
#include "transport/foreign.h"

#include <stdatomic.h>

/* With its terminator. MPICH's limit, which is the lowest. */
enum { PORT_NAME_BYTES = 256 };

/* port_name.c: reading fails with SL_ERR_PORT, and ignores white space and a byte order mark. */
void port_name_write(const struct contact *contact, char name[PORT_NAME_BYTES]);
int port_name_read(const char *name, struct contact *contact);

/* Unless it is to be reached `from_afar`, the port may be good on this host only. */
int port_open(bool from_afar, char name[PORT_NAME_BYTES]);

struct patience {
    int64_t nanoseconds;
    bool waits_for_stopped; /* Then the time for which the other side is stopped does not count. */
};

/* Each waits for the other side. They fail with SL_ERR_PORT if `*abandoned` turns true first, or
 * patience runs out. `abandoned` may be NULL. */
int port_accept(const char *name, const atomic_bool *abandoned, struct comm **bridge);
int port_connect(const char *name, struct patience patience, struct comm **bridge);

/* As comm_connect from rank 0, with no time-out: the other side is known to be accepting. */
int port_connect_expected(const char *name, struct comm *comm, struct comm **inter);

/* The second, in names.c, withdraws the names that this process has published. */
void ports_close(void);
void names_close(void);

/* Collective over `comm`: joins it to the group at the bridge's other end, and frees the bridge.
 * If the root gives an error instead, all fail with it. */
int port_join_groups(int root_error, struct comm *bridge, int root, struct comm *comm,
                     struct comm **inter);
