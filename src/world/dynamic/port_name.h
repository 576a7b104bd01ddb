/* A port's name: all that a client needs, as text that survives shells and files. */
#pragma once

#include "transport/foreign.h"
#include "world/dynamic/port.h"

void port_name_write(const struct contact *contact, char name[PORT_NAME_BYTES]);

/* Fails with SL_ERR_PORT. White space and a byte order mark are ignored. */
int port_name_read(const char *name, struct contact *contact);
