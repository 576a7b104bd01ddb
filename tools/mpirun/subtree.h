/* The hosts that a process of the launcher is responsible for, and how to reach them. */
#pragma once

#include "plumbing/words.h"

enum batch_system { BATCH_NONE, BATCH_SLURM, BATCH_PBS, BATCH_LSF, BATCH_GRID_ENGINE, BATCH_OTHER };

struct subtree {
    int first_node;
    /* By node, from the first. A user or a port is "" for the default. */
    struct words names, users, ports;
    struct words shell; /* The command that reaches a host. */
    bool by_srun;
    char *agent; /* The path of mpirun, which must be the same on all hosts. */
    int fanout, launch_timeout, host_timeout;
    struct words attach; /* What goes before the agent, to make it a part of the batch job. */
    const char *lookout; /* What Slurm calls the first node, if that needs a lookout (step.h). */
};

/* Fills in all but the hosts and the agent, from the settings. */
void subtree_choose(struct subtree *subtree, enum batch_system batch);

/* Writes the part of the subtree from node `first` up to, but not including, `end`. */
void put_subtree(struct bytes *bytes, const struct subtree *subtree, int first, int end);
struct subtree get_subtree(struct reader *reader);

/* The start of a command that runs one task on each of a comma list of nodes. */
struct words subtree_srun(const struct subtree *subtree, int count, char *names);

/* The command that starts an agent on a node and connects to its standard input and output. */
struct words subtree_command(const struct subtree *subtree, int node);
