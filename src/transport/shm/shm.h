/* The shared-memory transport. It is always open, since a rank reaches itself through it. */
#pragma once

#include "transport/transport.h"

extern const struct transport shm_transport;

/* It serves every endpoint, so these take the place of its `poll` and `busy`. */
void shm_open_endpoint(int endpoint);
bool shm_poll(int endpoint);
bool shm_busy(int endpoint);
