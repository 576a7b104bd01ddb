/* The UCX transport. Active messages carry packets, and UCP's memory operations the rest. */
#pragma once

#include "transport/survey.h"
#include "transport/transport.h"

extern const struct transport ucx_transport;
