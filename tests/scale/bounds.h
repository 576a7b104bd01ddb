/* Lower bounds on the model machine, as Chan, Heimlich, Purkayastha and van de Geijn give them: the
 * sum of the bounds on latency, on bytes through the busiest port, and on the busiest core's work.
 */
#pragma once

#include "scale/calls.h"

/* In picoseconds. `bytes` are those of a rank's longest buffer. */
double lower_bound(const struct machine *machine, enum call_kind kind, double bytes);
