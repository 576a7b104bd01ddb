/* The ranks' ledgers, added up. */
#pragma once

#include "boot/ledger.h"
#include "boot/wire.h"

struct rank_sums {
    bool handed_in;
    int64_t elapsed, waited;
    struct tally started; /* What it sent, and what it fetched from windows. */
};

enum { SUMS_SITES = 2 * LEDGER_SITES }; /* Any more are added to the first. */

struct site_sums {
    char *call, *place;
    int number, ranks, slowest_rank;
    int64_t slowest_time;
    struct ledger_cost cost;
    int64_t caused[LEDGER_BANDS];   /* By the band that was waited for. */
    int64_t together[LEDGER_BANDS]; /* By the band that waited. */
};

struct sums {
    int size, band_width, bands, handed_in;
    struct rank_sums *ranks;
    struct tally sizes[LEDGER_KINDS][LEDGER_SIZE_CLASSES];
    uint64_t runs[LEDGER_OPERATIONS][LEDGER_ALGORITHMS]; /* The most that any rank had. */
    struct tally *flows[LEDGER_KINDS]; /* At the sending band * bands + the receiving band. */
    int64_t *delays;                   /* At the waiting band * bands + the awaited band. */
    struct bytes spans;                /* Their sites are indexes of `sites`. */
    struct site_sums *sites[SUMS_SITES];
    int site_count;
    void *site_tree; /* By call and place. */
};

void sums_init(struct sums *sums, int ranks);
void sums_free(struct sums *sums);

/* Sets `ledger->failed` if it is damaged or is the rank's second. */
void sums_add(struct sums *sums, int rank, struct reader *ledger);
