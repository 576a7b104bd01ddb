#include "report/sums.h"

#include "plumbing/words.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

void sums_init(struct sums *sums, int ranks) {
    int width = ledger_band_width(ranks), bands = (ranks + width - 1) / width;
    *sums = (struct sums){.size = ranks,
                          .band_width = width,
                          .bands = bands,
                          .ranks = array_new(ranks, sizeof *sums->ranks),
                          .delays = array_new(bands * bands, sizeof *sums->delays)};
    for (int kind = 0; kind < LEDGER_KINDS; kind++)
        sums->flows[kind] = array_new(bands * bands, sizeof(struct tally));
}

static void free_site(void *item) {
    struct site_sums *site = item;
    free(site->call);
    free(site->place);
    free(site);
}

void sums_free(struct sums *sums) {
    tdestroy(sums->site_tree, free_site);
    bytes_free(&sums->spans);
    free(sums->delays);
    free(sums->ranks);
    for (int kind = 0; kind < LEDGER_KINDS; kind++) free(sums->flows[kind]);
}

static void add(struct tally *sum, struct tally more) {
    sum->messages += more.messages;
    sum->bytes += more.bytes;
}

static int compare_sites(const void *a, const void *b) {
    const struct site_sums *first = a, *second = b;
    int order = strcmp(first->call, second->call);
    return order ? order : strcmp(first->place, second->place);
}

static struct site_sums *site_named(struct sums *sums, const char *call, const char *place) {
    struct site_sums name = {.call = (char *)call, .place = (char *)place};
    struct site_sums **found = tfind(&name, &sums->site_tree, compare_sites);
    if (found || sums->site_count == SUMS_SITES) return found ? *found : sums->sites[0];
    struct site_sums *site = array_new(1, sizeof *site);
    *site = (struct site_sums){text_copy(call), text_copy(place), .number = sums->site_count};
    tsearch(site, &sums->site_tree, compare_sites);
    return sums->sites[sums->site_count++] = site;
}

/* Returns its number. */
static int add_site(struct sums *sums, int rank, struct reader *profile) {
    const char *call = get_text(profile);
    struct site_sums *site = site_named(sums, call, get_text(profile));
    int band = rank / sums->band_width;
    struct ledger_cost cost = {0};
    get_exactly(profile, &cost, sizeof cost);
    site->ranks++;
    site->cost.calls += cost.calls;
    site->cost.time += cost.time;
    site->cost.waited += cost.waited;
    site->together[band] += cost.together;
    if (cost.time > site->slowest_time) {
        site->slowest_time = cost.time;
        site->slowest_rank = rank;
    }
    for (int awaited; (awaited = get_int_between(profile, -1, sums->bands - 1)) >= 0;) {
        int64_t time = 0;
        get_exactly(profile, &time, sizeof time);
        site->caused[awaited] += time;
        sums->delays[band * sums->bands + awaited] += time;
    }
    return site->number;
}

static bool add_profile(struct sums *sums, int rank, struct reader profile) {
    int numbers[LEDGER_SITES], count = get_int_between(&profile, 0, LEDGER_SITES);
    for (int i = 0; i < count; i++) numbers[i] = add_site(sums, rank, &profile);
    size_t bytes;
    const char *spans = get_block(&profile, &bytes);
    struct ledger_span span;
    for (size_t at = 0; at + sizeof span <= bytes; at += sizeof span) {
        memcpy(&span, spans + at, sizeof span);
        if (span.site < 0 || span.site >= count || span.rank != rank) return false;
        span.site = numbers[span.site];
        bytes_append(&sums->spans, &span, sizeof span);
    }
    return !profile.failed;
}

void sums_add(struct sums *sums, int rank, struct reader *ledger) {
    struct ledger_head head;
    struct ledger_entry entry;
    ledger->failed = rank < 0 || sums->ranks[rank].handed_in || ledger->length < sizeof head;
    if (ledger->failed) return;
    memcpy(&head, ledger->data, sizeof head);
    size_t rest = ledger->length - sizeof head;
    struct reader profile = {ledger->data + sizeof head, head.profile_bytes, false};
    ledger->failed = profile.length > rest || (rest - profile.length) % sizeof entry ||
                     (profile.length && !add_profile(sums, rank, profile));
    if (ledger->failed) return;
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
    for (size_t at = sizeof head + profile.length; at < ledger->length; at += sizeof entry) {
        memcpy(&entry, ledger->data + at, sizeof entry);
        ledger->failed = entry.kind >= LEDGER_KINDS || entry.band >= sums->bands;
        if (ledger->failed) return;
        int from = entry.fetched ? entry.band : band, to = entry.fetched ? band : entry.band;
        add(&sums->flows[entry.kind][from * sums->bands + to], entry.tally);
        add(&own->started, entry.tally);
    }
}
