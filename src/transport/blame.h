/* Naming a peer in a message, and ending the job over a packet that breaks the protocol. */
#pragma once

#include "transport/transport.h"

enum { PROCESS_TEXT = 128 };

/* As in "rank 3 on node2". `host` is used only for another job's process, and may be empty. */
const char *process_describe(process_id process, const char *host, char text[PROCESS_TEXT]);

/* `what` is the object of "sent". */
COLD _Noreturn void protocol_violated(const struct link *from, const char *what);
