/* The libfabric transport: reliable datagrams and RMA, used only when the settings ask. */
#pragma once

#include "transport/survey.h"
#include "transport/transport.h"

extern const struct transport fabric_transport;
