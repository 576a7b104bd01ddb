/* The connector is a thread that makes and accepts connections, and watches that their hosts still
 * answer. So none of that waits for a program that computes, and unproven clients never reach a
 * poll. It hands each proven connection to the engine's side, which calls these under an endpoint's
 * lock. */
#pragma once

#include "base/clock.h"
#include "transport/tcp/contact.h"

#include <stdatomic.h>

int connector_start(void);

/* Gives a descriptor that is readable while the endpoint has events, or -1. */
int connector_open_endpoint(int endpoint);

/* In this order. The second closes every socket, also those handed over. */
void connector_stop_accepting(void);
void connector_stop(void);

/* An event for the process will follow, unless it has come already. */
void connector_dial(int endpoint, const struct contact *contact);

/* Closes the connection to a process, or stops dialling it. */
void connector_disconnect(int endpoint, process_id process);

struct connector_event {
    process_id process;
    int socket;    /* Or -1, if the process cannot be reached. */
    char *failure; /* In that case, what was tried. The taker frees it. */
};

extern INTERNAL atomic_bool connector_has_events[ENDPOINTS];

/* False if there is none. */
bool connector_take_event(int endpoint, struct connector_event *event);
