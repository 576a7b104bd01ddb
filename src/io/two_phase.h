/* Collective accesses. When ranks have small pieces that interleave, a few of them, the
 * aggregators, each take a window of the file and exchange its pieces with the rest, so that the
 * file system sees large contiguous calls. Otherwise each rank moves its own data. */
#pragma once

#include "io/transfer.h"

/* Starts the transfer behind the file's other collective ones. `finished` gets what transfer_alone
 * would return, perhaps before this returns, and certainly if `blocking`. Every rank of the file
 * must call it, if only with no bytes. */
void two_phase_start(struct transfer *transfer, bool blocking,
                     void (*finished)(struct transfer *, int number));
