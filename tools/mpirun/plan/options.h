/* The command line, in Open MPI's spelling or MPICH's. */
#pragma once

#include "console.h"
#include "launch.h"

enum { RANKS_MAX = 1 << 22 };

/* What was said about one of the programs between the colons, or about all of them. */
struct program_options {
    int ranks, words; /* 0 if not given. */
    const char *directory, *search_path;
    struct words variables;
    struct words hosts; /* Comma lists. */
    const char *host_file;
    bool hosts_are_mpich, file_is_mpich; /* Named by a flag that only MPICH has. */
    struct words arguments;
};

struct options {
    struct program_options *programs;
    int program_count;
    struct words variables;
    const char *config_file, *rank_file, *report;
    int ranks_per_host;
    int ranks_per_object; /* --map-by ppr:N:OBJECT, where the object is binding.domain. */
    bool map_by_host, forbids_oversubscription, counts_threads, skips_local_host;
    bool binding_was_chosen, has_units_per_rank, display_map;
    char *mapping; /* The words of --map-by, which `rank_file` may point into. */
    struct binding binding;
    enum tag_style tag_style;
    int timeout, input_rank;
};

/* Returns an error class. Exits after --help or --version. Options point into `arguments`. */
int options_parse(char **arguments, struct options *options);

/* Loads the settings, and puts their files' -x variables beneath the command line's. */
int options_load_settings(struct options *options);

/* policy.c: the values of --map-by and --bind-to, and what follows from the two together. */
int options_map_by(struct options *options, const char *policy);
int options_bind_to(struct options *options, const char *policy);
/* Once the settings are loaded, which supply the policies that were not given. */
int options_settle(struct options *options);
