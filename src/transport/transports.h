/* The transports that this process uses, as the engine sees them. */
#pragma once

#include "transport/transport.h"

/* Those in use, besides shared memory. */
struct networks {
    struct network {
        const struct transport *transport;
        unsigned endpoints; /* That have opened it, as bits. */
    } all[5];
    int count;
    bool relaying; /* Other ranks' packets pass through this one, so it has to keep polling. */
};

extern INTERNAL struct networks networks;

#define FOR_EACH_NETWORK(each) \
    for (struct network *each = networks.all; each < networks.all + networks.count; each++)

/* After segment_open. */
int transports_open(const struct transport_host *host);

/* Opens one more network, if the job needs it. */
int transports_add(const struct transport *network);

/* Gives the link to the first transport that reaches its process, or ends the job. */
void transports_attach(struct link *link);

/* How many endpoints the job's networks serve. The same in all its ranks. */
int transports_endpoints(void);

/* For any but the first, before anything else is done with it. */
void transports_open_endpoint(int endpoint);

bool transports_poll(int endpoint, bool by_program);
bool transports_busy(int endpoint);

/* Call the first once every rank is polling or has closed, poll while the second or any endpoint is
 * busy, and then call the third. */
void transports_begin_closing(void);
bool transports_closing(void);
void transports_close(void);

/* For the network that is closing, and so has no engine to wait for it: polls, or else sleeps. */
void transports_poll_or_sleep(void);
