/* Hosts, and the lists of them that users and batch systems give. Functions return SL_ERR_*
 * classes. */
#pragma once

#include "plumbing/words.h"
#include "subtree.h"

enum { HOSTS_MAX = 1 << 17 };

/* Where a variable stops listing hosts: well under what Linux allows for one. */
enum { HOSTS_TEXT_MAX = 64 << 10 };

/* There is one for each name, in any letter case, and one for all the names of this host. */
struct host {
    char *name, *user, *port; /* The last two may be NULL. */
    char *slurm_name;         /* Only for this host, and only if it is in the allocation. */
    struct host *same_as;     /* If this is only a name for that one. */
    bool is_local, is_excluded;
    int max_slots; /* 0 for no limit. */
    int *objects;  /* The answers to the plan's survey, or NULL. */
    int ranks;     /* Placed on it so far. */
    int node;      /* -1 if it takes no part. */
    /* The list that it was last added to, and where. */
    const struct host_list *list;
    int index;
    int allocated_slots; /* 0 if it is not allocated, -1 for as many as it has cores. */
};

struct share {
    struct host *host;
    int slots;
    bool is_bare;   /* Named once, with no count. */
    int room, used; /* Its slots under the policy in force, and the ranks in them. */
};

struct host_list {
    struct share *shares;
    int count;
    /* MPICH's way: repeats stay apart, and ranks past the last slot start again at the first. */
    bool is_mpich;
    bool bare_means_cores;
    bool is_sequence; /* Also MPICH's way, and each line of a file is one slot. */
};

struct host *host_local(void);

/* Reads [USER@]HOST[:SLOTS], where HOST may be +nK, the K-th of the allocation. The slots are 0 if
 * not given. */
int host_parse(const char *text, const struct host_list *allocation, struct host **host,
               int *slots);
int host_set_user(struct host *host, const char *user);

/* With 0 slots, the host is bare. */
int host_list_add(struct host_list *list, struct host *host, int slots);

/* For a batch job's hosts, which users may then call by their short names. */
int host_list_allocate(struct host_list *list, char *name, int slots);
/* A comma list, as --host takes. */
int host_list_parse(struct host_list *list, const char *text, const struct host_list *allocation);

/* For an mpirun that a rank starts: "HOST USER PORT," for each host that was given either. */
#define LOGINS_VARIABLE "SLUICE_JOB_LOGINS"

/* The users and ports of hosts, as LOGINS_VARIABLE holds them. Those given already stand. */
void hosts_describe_logins(struct bytes *text);
void hosts_inherit_logins(const char *text);

/* files.c */

int host_file_read(struct host_list *list, const char *path, const struct host_list *allocation);

struct rank_file {
    struct rank_line {
        struct host *host;
        char *slots; /* "" if not given. */
        int line;
    } * ranks;
    int count;
};

int rank_file_read(struct rank_file *file, const char *path, const struct host_list *allocation);

/* batch.c. It leaves the list empty outside a batch job. */
int batch_read_allocation(struct host_list *list, enum batch_system *system);

/* slurm.c */

/* Leaves the list empty outside a Slurm job. */
int slurm_read_allocation(struct host_list *list);

/* Expands a list such as "a[01-03,7],b". Returns false if it is malformed or too long. */
bool slurm_expand_hosts(const char *text, struct words *names);

/* The largest hostfile, rankfile or file of programs that is read. */
enum { PLAN_FILE_MEBIBYTES = 64 };
