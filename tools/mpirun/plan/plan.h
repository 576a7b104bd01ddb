/* From options to a launch: which hosts take part, and where each rank goes. */
#pragma once

#include "plan/hosts.h"
#include "plan/options.h"

struct plan {
    struct options options;
    bool in_slurm_job;
    struct host_list allocation; /* Slurm's hosts, or else the first host file's. */
    struct host_list **lists;    /* By program. Several may share one. */
    struct rank_file rank_file;
    struct host **nodes; /* This host comes first, if it takes part. */
    int node_count;
    /* By program, the hardware to count on every node before ranks can be placed. May be empty. */
    struct words survey;
    struct words processor_lists; /* A rank file's, by rank. */
    struct host **host_of_rank;
    int size, slots;
};

/* These return SL_ERR_* classes. */
int plan_choose_nodes(struct plan *plan);
/* Once the survey has been answered. The launch has its id already, and points into the plan. */
int plan_make_launch(struct plan *plan, struct launch *launch);

/* map.c */
int plan_place_ranks(struct plan *plan);
void plan_describe_map(const struct launch *launch, struct bytes *text);
