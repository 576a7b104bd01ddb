#include "report/sums.h"

#include "plumbing/words.h"

#include <stdlib.h>
#include <string.h>

void sums_init(struct sums *sums, int ranks) {
    int width = ledger_band_width(ranks), bands = (ranks + width - 1) / width;
    *sums = (struct sums){.size = ranks,
                          .band_width = width,
                          .bands = bands,
                          .ranks = array_new(ranks, sizeof *sums->ranks)};
    for (int kind = 0; kind < LEDGER_KINDS; kind++)
        sums->flows[kind] = array_new(bands * bands, sizeof(struct tally));
}

void sums_free(struct sums *sums) {
    free(sums->ranks);
    for (int kind = 0; kind < LEDGER_KINDS; kind++) free(sums->flows[kind]);
}

static void add(struct tally *sum, struct tally more) {
    sum->messages += more.messages;
    sum->bytes += more.bytes;
}

void sums_add(struct sums *sums, int rank, struct reader *ledger) {
    struct ledger_head head;
    struct ledger_entry entry;
    ledger->failed = rank < 0 || sums->ranks[rank].handed_in || ledger->length < sizeof head ||
                     (ledger->length - sizeof head) % sizeof entry;
    if (ledger->failed) return;
    memcpy(&head, ledger->data, sizeof head);
    struct rank_sums *own = &sums->ranks[rank];
    *own = (struct rank_sums){.handed_in = true, .elapsed = head.elapsed, .waited = head.waited};
    sums->handed_in++;
    for (int kind = 0; kind < LEDGER_KINDS; kind++)
        for (int size = 0; size < LEDGER_SIZE_CLASSES; size++)
            add(&sums->sizes[kind][size], head.sizes[kind][size]);
    for (int operation = 0; operation < LEDGER_OPERATIONS; operation++)
        for (int way = 0; way < LEDGER_ALGORITHMS; way++)
            sums->runs[operation][way] =
                max_size(sums->runs[operation][way], head.runs[operation][way]);
    int band = rank / sums->band_width;
    for (size_t at = sizeof head; at < ledger->length; at += sizeof entry) {
        memcpy(&entry, ledger->data + at, sizeof entry);
        ledger->failed = entry.kind >= LEDGER_KINDS || entry.band >= sums->bands;
        if (ledger->failed) return;
        int from = entry.fetched ? entry.band : band, to = entry.fetched ? band : entry.band;
        add(&sums->flows[entry.kind][from * sums->bands + to], entry.tally);
        add(&own->started, entry.tally);
    }
}
