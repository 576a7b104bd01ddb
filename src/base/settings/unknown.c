/* Names that match no setting: Open MPI's are accepted, and the rest get the nearest name. */
#include "base/error.h"
#include "base/settings/internal.h"
#include "base/text.h"
#include "base/word.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { COMPARED_MAX = 64, TYPING_SLIP_EDITS = 2, KEPT_MAX = 100 };

/* Each parameter of Open MPI 1.x to 5.x starts with one of these. */
static const char OPEN_MPI_PREFIXES[] =
    "accelerator allocator backtrace bcol bml btl carto coll common compress cpu crcp crs dfs dl "
    "dpm dss errmgr ess event fbtl fcoll filem fs grpcomm hook hwloc if initial installdirs io iof "
    "maffinity mca memchecker memcpy memheap memory mpi mpool mtl notifier num odls ompi oob op "
    "opal orte osc oshmem paffinity part patcher plm pmix pml prefixes prte pstat pubsub ras "
    "rcache "
    "reachable regx rmaps rml routed rtc rte sbgp schizo scoll sharedfp shmem smsc snapc spml "
    "sshmem sstore state threads timer topo vprotocol";

static struct unknown_name {
    char *name, *source;
    struct word nearest; /* Empty for one of Open MPI's. */
} unknown[KEPT_MAX];
static size_t unknown_count;

/* The fewest insertions, deletions and replacements that turn one word into the other. */
static size_t edit_distance(struct word from, struct word to) {
    size_t row[COMPARED_MAX + 1], columns = min_size(to.length, COMPARED_MAX);
    for (size_t j = 0; j <= columns; j++) row[j] = j;
    for (size_t i = 0; i < min_size(from.length, COMPARED_MAX); i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < columns; j++) {
            size_t replace = diagonal + (tolower((unsigned char)from.start[i]) != to.start[j]);
            diagonal = row[j + 1];
            row[j + 1] = min_size(replace, min_size(row[j], row[j + 1]) + 1);
        }
    }
    return row[columns];
}

static size_t find_nearest(struct word name, struct word *nearest) {
    size_t fewest = SIZE_MAX;
    for (int i = 0; i < settings_count(); i++) {
        struct word known = word_of(settings_at(i)->name);
        struct word others = word_of(settings_at(i)->open_mpi_names);
        do {
            size_t edits = edit_distance(name, known);
            if (edits >= fewest) continue;
            fewest = edits;
            *nearest = known;
        } while (word_next(&others, " ", &known));
    }
    return fewest;
}

/* Empty if the name is taken for one of Open MPI's. */
static struct word suggestion_for(const char *name) {
    struct word rest = word_of(name), prefix, nearest = word_of("");
    word_next(&rest, "_", &prefix);
    bool like_open_mpi = word_choice(OPEN_MPI_PREFIXES, prefix) >= 0;
    /* Real names that look like slips: bml beside btl, and IPv6 twins of IPv4 names. */
    if (like_open_mpi && (rest.length == 0 || strstr(name, "v6"))) return nearest;
    size_t edits = find_nearest(word_of(name), &nearest);
    return like_open_mpi && edits > TYPING_SLIP_EDITS ? word_of("") : nearest;
}

void unknown_name_note(const char *name, const char *source) {
    if (unknown_count == KEPT_MAX) return;
    unknown[unknown_count++] =
        (struct unknown_name){text_copy(name), text_copy(source), suggestion_for(name)};
}

const char *settings_unused_name(size_t index, const char **source) {
    if (index >= unknown_count) return NULL;
    *source = unknown[index].source;
    return unknown[index].name;
}

void settings_warn(void) {
    const char *reported = getenv(REPORTED_VARIABLE);
    for (struct unknown_name *each = unknown; each < unknown + unknown_count; each++)
        if (each->nearest.length && (!reported || word_choice(reported, word_of(each->name)) < 0))
            warn_user("%s: ignoring the unknown setting '%s'; did you mean '%.*s'?", each->source,
                      each->name, (int)each->nearest.length, each->nearest.start);
}

void unknown_names_forget(void) {
    for (size_t i = 0; i < unknown_count; i++) {
        free(unknown[i].name);
        free(unknown[i].source);
    }
    unknown_count = 0;
}
