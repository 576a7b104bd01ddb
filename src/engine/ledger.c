#include "engine/ledger.h"

#include "base/clock.h"
#include "base/memory.h"
#include "engine/events.h"
#include "engine/wait.h"

#include <stdlib.h>

enum { FETCHED = LEDGER_KINDS, COLUMNS };

static struct ledger {
    struct ledger_head head;
    int64_t opened;
    int band_width;
    struct tally bands[COLUMNS][LEDGER_BANDS];
} * ledger;

void ledger_open(void) {
    ledger = must_allocate(1, sizeof *ledger, "the report's counters");
    ledger->opened = clock_nanoseconds();
    ledger->band_width = ledger_band_width(job.size);
}

static void count(enum ledger_kind kind, int column, process_id peer, size_t bytes) {
    if (process_job(peer) != job.id) return;
    tally_message(&ledger->bands[column][process_rank(peer) / ledger->band_width], bytes);
    tally_message(&ledger->head.sizes[kind][bytes ? 64 - __builtin_clzll(bytes) : 0], bytes);
}

void ledger_count_sent(enum ledger_kind kind, process_id to, size_t bytes) {
    count(kind, (int)kind, to, bytes);
}

void ledger_count_fetched(process_id from, size_t bytes) {
    count(LEDGER_ONE_SIDED, FETCHED, from, bytes);
}

void ledger_count_run(int operation, enum ledger_algorithm algorithm) {
    ledger->head.runs[operation][algorithm]++;
}

void ledger_close(void) {
    ledger->head.elapsed = clock_nanoseconds() - ledger->opened;
    ledger->head.waited = wait_time_total();
    struct bytes message = {0};
    bytes_append(&message, &ledger->head, sizeof ledger->head);
    if (events.ledger_closing) events.ledger_closing(&message);
    ((struct ledger_head *)message.data)->profile_bytes = message.length - sizeof ledger->head;
    for (int column = 0; column < COLUMNS; column++)
        for (int band = 0; band < LEDGER_BANDS; band++) {
            struct ledger_entry entry = {.kind = column == FETCHED ? LEDGER_ONE_SIDED : column,
                                         .band = (uint16_t)band,
                                         .fetched = column == FETCHED,
                                         .tally = ledger->bands[column][band]};
            if (entry.tally.messages) bytes_append(&message, &entry, sizeof entry);
        }
    boot_hand_in_ledger(message.data, message.length);
    bytes_free(&message);
    free(ledger);
    job.keeps_ledger = false;
}
