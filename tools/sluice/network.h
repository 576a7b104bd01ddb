/* What `sluice network` finds out. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Each tester meets so many others at most, so the time does not grow with the cluster. */
enum { MOST_PARTNERS = 8 };

/* One rank of each host takes part, or on one host every rank. */
struct tester {
    int rank;
    char system[320]; /* Its kernel, locked-memory limit and adapters. */
    int link_count;
    struct measured_link {
        int from; /* The tester that sent. */
        double microseconds, bytes_per_second;
        long wrong_bytes;
        char way[160];
    } links[MOST_PARTNERS];
};

/* A summary, or with `in_full` every link and what the job ran with. False if any data was wrong.
 */
bool network_report(const struct tester *testers, int count, bool in_full, FILE *stream);
