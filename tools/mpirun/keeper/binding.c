/* Gives each of a host's ranks its processors. */
#include "base/error.h"
#include "boot/method.h"
#include "keeper/job.h"
#include "plumbing/module.h"

#include <stdlib.h>
#include <string.h>

int binding_count(const char *object) {
    const struct hardware_module *hardware = module_load("hardware");
    int count = hardware->count(object), usable = boot_usable_processors();
    return count < usable ? count : usable;
}

static const struct binding *binding_of(const struct rank *rank) {
    const struct launch *launch = &rank->job->launch;
    return &launch->programs[launch_program_of(launch, rank->number)].binding;
}

static bool are_alike(const struct binding *a, const struct binding *b) {
    return !strcmp(a->unit, b->unit) && !strcmp(a->domain, b->domain) &&
           a->units_per_rank == b->units_per_rank && a->ranks_per_domain == b->ranks_per_domain;
}

/* The first place from `place` on that has none of the processors `taken`, or else `place`. */
static int find_free_place(const struct hardware_module *hardware, const struct binding *binding,
                           int place, const struct processor_set *taken) {
    for (int next = place, end = hardware->count("pu"); next < end; next++) {
        struct processor_set set = {0};
        hardware->choose(binding, next, "", &set);
        CPU_AND_S(sizeof set, set.words, set.words, taken->words);
        if (!CPU_COUNT_S(sizeof set, set.words)) return next;
    }
    return place;
}

static void report(const struct rank *rank, const char *where) {
    struct local_job *job = rank->job;
    char *line = text_format("rank %d on %s %s\n", rank->number, job->host_name, where);
    streams_note(job, line);
    free(line);
}

/* A program that is bound in another way than the one before keeps clear of earlier ranks. */
int binding_choose(struct local_job *job) {
    const struct hardware_module *hardware = NULL;
    const struct binding *previous = NULL;
    const struct words *lists = &job->launch.processor_lists;
    struct processor_set all = {0}, taken = {0};
    int place = 0, bound = 0;
    for (struct rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
        const struct binding *binding = binding_of(rank);
        char where[512] = "is not bound";
        if (*binding->unit) {
            if (!hardware) hardware = module_load("hardware");
            if (!bound++) job->bindings = array_new(job->rank_count, sizeof *job->bindings);
            if (previous && !are_alike(binding, previous)) {
                taken = all;
                place = 0;
            }
            previous = binding;
            if (CPU_COUNT_S(sizeof taken, taken.words))
                place = find_free_place(hardware, binding, place, &taken);
            struct processor_set *set = &job->bindings[rank - job->ranks];
            const char *list = lists->count ? lists->items[rank->number] : "";
            const char *problem = hardware->choose(binding, place++, list, set);
            if (problem)
                return FAIL(EXIT_FAILURE, "cannot bind rank %d: %s", rank->number, problem);
            CPU_OR_S(sizeof all, all.words, all.words, set->words);
            if (job->launch.reports_bindings) hardware->describe(set, where, sizeof where);
        }
        if (job->launch.reports_bindings) report(rank, where);
    }
    int usable = boot_usable_processors(), used = CPU_COUNT_S(sizeof all, all.words);
    job->host_processors = bound == job->rank_count && used < usable ? used : usable;
    return 0;
}
