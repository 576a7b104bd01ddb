/* Which fast network a job uses, if any. */
#pragma once

#include "transport/transport.h"

/* Every rank calls it. Opens the best network that suits this host and that the whole job can use,
 * and gives it or NULL. */
int network_choose(const struct transport_host *host, const struct transport **chosen);
