#include "scale/bounds.h"

#include "coll/cost.h"

#include <math.h>

/* Few messages and few bytes exclude each other in an all-to-all (Bruck and others, 1997): in r
 * rounds a rank reaches at most (r choose h) others in h hops, and each hop moves a block again. */
static double alltoall_bound(int ranks, double bytes) {
    double least = INFINITY;
    for (int rounds = ceil_log2(ranks); rounds < ranks; rounds++) {
        double left = ranks - 1, reached = 1, hops = 0;
        for (int hop = 1; left > 0; hop++) {
            reached = reached * (rounds - hop + 1) / hop;
            hops += hop * fmin(reached, left);
            left -= reached;
        }
        least = fmin(least, (double)rounds * NETWORK_MESSAGE + hops / ranks * bytes * NETWORK_BYTE);
    }
    return least;
}

double lower_bound(const struct machine *machine, enum call_kind kind, double bytes) {
    int hosts = job.host_count;
    bool shares = machine->per_host > 1;
    double latency =
        (double)ceil_log2(hosts) * NETWORK_MESSAGE + (shares ? LINE_BETWEEN_PACKAGES : 0);
    double crossing = bytes * NETWORK_BYTE / machine->adapters, elsewhere = 1 - 1.0 / hosts;
    /* On a shared host, an operand has to be copied out of private memory for another rank. */
    double combining = bytes * (COMBINED_BYTE * (1 - 1.0 / machine->ranks) +
                                LOCAL_BYTE * (1 - 1.0 / machine->per_host));
    double taking =
        shares ? bytes * SHARED_BYTE : 0; /* A host gets one copy, and every rank needs it. */
    switch (kind) {
    case BARRIER: return latency;
    case BCAST: return latency + crossing + taking;
    case REDUCE:
    case SCAN: return latency + crossing + combining;
    case ALLREDUCE: return latency + 2 * crossing * elsewhere + combining + taking;
    case REDUCE_SCATTER: return latency + crossing * elsewhere + combining;
    case ALLGATHER: return latency + crossing * elsewhere + taking;
    case ALLTOALL:
        return shares ? latency + machine->per_host * crossing * elsewhere
                      : alltoall_bound(machine->ranks, bytes);
    default: return latency + bytes * NETWORK_BYTE * elsewhere;
    }
}
