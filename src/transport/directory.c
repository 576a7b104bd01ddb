/* A host's ranks leave their entries in shared memory, and the first of them makes the record.
 * A section is the common part, the offset of each rank's entry and of the end, and the entries. */
#include "transport/directory.h"

#include "base/error.h"
#include "boot/boot.h"
#include "host/layout.h"
#include "os/futex.h"

#include <pthread.h>
#include <string.h>

static bool given;
static struct bytes own_entries[DIRECTORY_SECTIONS], own_common[DIRECTORY_SECTIONS];

void directory_give(enum directory_section section, const void *entry, size_t entry_bytes,
                    const void *common, size_t common_bytes) {
    given = true;
    bytes_append(&own_entries[section], entry, entry_bytes);
    bytes_append(&own_common[section], common, common_bytes);
}

static void await_ballots(struct rank_entry *entry, uint32_t ballots) {
    for (uint32_t seen; (seen = entry->ballots) != ballots;)
        futex_wait(&entry->ballots, seen, FOREVER);
}

static void keep_least(uint64_t *words, const void *others) {
    uint64_t copy[VOTE_WORDS];
    memcpy(copy, others, sizeof copy);
    for (int i = 0; i < VOTE_WORDS; i++) words[i] = copy[i] < words[i] ? copy[i] : words[i];
}

static void cast(const uint64_t *words) {
    memcpy(own_entry->vote, words, sizeof own_entry->vote);
    own_entry->ballots++;
    futex_wake_all(&own_entry->ballots);
}

/* Only each host's first rank reads the others' records, which some launchers give one by one. */
int directory_vote(uint64_t words[VOTE_WORDS]) {
    uint32_t ballots = own_entry->ballots + 1;
    if (job.local_rank) {
        cast(words);
        int error = boot_exchange(NULL, 0);
        if (!error) await_ballots(segment_entry(0), ballots);
        memcpy(words, segment_entry(0)->vote, sizeof own_entry->vote);
        return error;
    }
    for (int local_rank = 1; local_rank < job.local_size; local_rank++) {
        await_ballots(segment_entry(local_rank), ballots);
        keep_least(words, segment_entry(local_rank)->vote);
    }
    int error = boot_exchange(words, sizeof own_entry->vote);
    for (int host = 0; !error && host < job.host_count; host++) {
        struct reader record = boot_host_record(host);
        if (record.failed || record.length != sizeof own_entry->vote)
            return FAIL(SL_ERR_OTHER, "cannot learn which networks %s has", boot_host_name(host));
        keep_least(words, record.data);
    }
    cast(words);
    return error;
}

/* The deposit is a block for each section. */
static int leave_deposit(void) {
    struct bytes deposit = {0};
    for (int section = 0; section < DIRECTORY_SECTIONS; section++)
        put_block(&deposit, own_entries[section].data, own_entries[section].length);
    struct rank_entry *entry = segment_entry(job.local_rank);
    segment_offset place = entry->addresses = segment_allocate(deposit.length);
    if (place) memcpy(segment_at(place), deposit.data, deposit.length);
    bytes_free(&deposit);
    if (!place) return FAIL(SL_ERR_NO_MEM, "no shared memory is left for this rank's addresses");
    entry->has_addresses = true;
    futex_wake_all(&entry->has_addresses);
    return SL_SUCCESS;
}

static void put_section(struct bytes *record, int section) {
    struct bytes starts = {0}, entries = {0};
    put_int(&starts, 0);
    for (int local_rank = 0; local_rank < job.local_size; local_rank++) {
        struct rank_entry *entry = segment_entry(local_rank);
        while (!entry->has_addresses) futex_wait(&entry->has_addresses, false, FOREVER);
        struct reader deposit = {segment_at(entry->addresses), SEGMENT_ARENA_BYTES, false};
        size_t bytes;
        for (int passed = 0; passed < section; passed++) get_block(&deposit, &bytes);
        const void *data = get_block(&deposit, &bytes);
        bytes_append(&entries, data, bytes);
        put_int(&starts, (int)entries.length);
    }
    put_block(record, own_common[section].data, own_common[section].length);
    put_block(record, starts.data, entries.length ? starts.length : 0);
    put_block(record, entries.data, entries.length);
    bytes_free(&starts);
    bytes_free(&entries);
}

int directory_publish(void) {
    if (!given) return SL_SUCCESS;
    given = false;
    int error = leave_deposit();
    struct bytes record = {0};
    for (int section = 0; section < DIRECTORY_SECTIONS; section++) {
        if (!error && job.local_rank == 0) put_section(&record, section);
        bytes_free(&own_entries[section]);
        bytes_free(&own_common[section]);
    }
    if (!error) error = boot_exchange(record.data, record.length);
    bytes_free(&record);
    return error;
}

struct listing directory_find(enum directory_section section, int rank) {
    int host = boot_host_of(rank);
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* Any endpoint may fetch a record. */
    pthread_mutex_lock(&mutex);
    struct reader record = boot_host_record(host);
    pthread_mutex_unlock(&mutex);
    if (record.failed)
        fatal("cannot learn the address of %s: %s", boot_host_name(host), error_detail());
    struct listing listing;
    const char *starts, *entries;
    size_t starts_bytes, entries_bytes;
    unsigned passed = 0;
    do {
        listing.common = get_block(&record, &listing.common_bytes);
        starts = get_block(&record, &starts_bytes);
        entries = get_block(&record, &entries_bytes);
    } while (passed++ < section);
    uint32_t span[2] = {0};
    size_t offset = (size_t)boot_local_rank_of(rank) * sizeof *span;
    if (offset + sizeof span <= starts_bytes) memcpy(span, starts + offset, sizeof span);
    if (record.failed || span[0] > span[1] || span[1] > entries_bytes)
        fatal("the addresses that %s published are damaged", boot_host_name(host));
    listing.entry = entries + span[0];
    listing.entry_bytes = span[1] - span[0];
    return listing;
}

void directory_decision(enum directory_section section, void *decision, size_t bytes) {
    struct listing listing = directory_find(section, 0);
    if (listing.common_bytes == bytes) memcpy(decision, listing.common, bytes);
}
