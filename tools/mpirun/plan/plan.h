/* From options to a launch: which hosts take part, and where each rank goes. */
#pragma once

#include "plan/hosts.h"
#include "plan/options.h"

struct plan {
    struct options options;
    enum batch_system batch;
    int default_slots;           /* If a number was given. */
    struct host_list allocation; /* The batch job's hosts, or else the first host file's. */
    struct host_list **lists;    /* By program. Several may share one. */
    struct rank_file rank_file;
    struct host **nodes; /* This host comes first, if it takes part. */
    int node_count;
    /* The hardware to count on every node before ranks can be placed, if any: for each program,
     * what makes a slot and what ranks are dealt over. */
    struct words survey;
    struct words processor_lists; /* A rank file's, by rank. */
    struct host **host_of_rank;
    int size, slots;
};

/* These return SL_ERR_* classes. */
int plan_choose_nodes(struct plan *plan);
/* Once the survey has been answered. The launch has its id already, and points into the plan. */
int plan_make_launch(struct plan *plan, struct launch *launch);

/* The system that may start all of the plan's nodes. */
enum batch_system plan_starter(const struct plan *plan);

/* map.c */
int plan_place_ranks(struct plan *plan);
void plan_describe_slots(const struct plan *plan, struct bytes *text);
void plan_describe_map(const struct launch *launch, struct bytes *text);
