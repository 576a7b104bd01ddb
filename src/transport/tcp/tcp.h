/* The TCP transport: one connection to each peer, made on first use. */
#pragma once

#include "transport/transport.h"

extern const struct transport tcp_transport;
