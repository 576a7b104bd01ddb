/* Listening sockets, which the connector takes calls from. */
#pragma once

#include "transport/tcp/address.h"

/* Listens on one port at each of the addresses, and gives the port. */
int listen_on(const struct addresses *addresses, uint16_t *port);
