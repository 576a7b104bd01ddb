/* The libfabric transport: one reliable-datagram endpoint, used only when the settings ask. */
#pragma once

#include "transport/transport.h"

extern const struct transport fabric_transport;

/* Whether a job on several hosts would use libfabric. Writes the provider and the domain that it
 * would use, or why it would not. Needs the settings, but no job. */
bool fabric_survey(char *text, size_t room);
