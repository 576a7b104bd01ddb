/* The shared-memory transport. It is always open, since a rank reaches itself through it. */
#pragma once

#include "transport/transport.h"

extern const struct transport shm_transport;

/* Its `poll`, which every poll of the engine begins with. */
bool shm_poll(int endpoint);
