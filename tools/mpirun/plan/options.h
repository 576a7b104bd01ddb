/* The command line, in Open MPI's spelling or MPICH's. */
#pragma once

#include "launch.h"
#include "output.h"

enum { RANKS_MAX = 1 << 22 };

/* How ranks are placed and bound: -N, --map-by and --bind-to. */
struct policy {
    int ranks_per_host;
    int ranks_per_object; /* --map-by ppr:N:OBJECT, where the object is binding.domain. */
    bool map_by_host, has_units_per_rank;
    bool mapping_was_chosen, binding_was_chosen;
    struct binding binding;
};

/* What was said about one of the programs between the colons, or about all of them. */
struct program_options {
    int ranks, words; /* 0 if not given. */
    const char *directory, *search_path;
    struct words variables;
    struct words hosts; /* Comma lists. */
    const char *host_file;
    bool hosts_are_mpich, file_is_mpich; /* Named by a flag that only MPICH has. */
    struct policy policy;
    struct words arguments;
};

struct options {
    struct program_options *programs;
    int program_count;
    /* What flags before the first program, or before -configfile, say of all programs. */
    struct words variables;
    struct policy policy;
    struct program_options line_defaults;
    bool is_past_common_flags;
    const char *config_file, *rank_file, *report;
    bool forbids_oversubscription, counts_threads, skips_local_host;
    bool display_map, reports_bindings;
    enum tag_style tag_style;
    int timeout, input_rank;
};

/* Returns an error class. Exits after --help or --version. Options point into `arguments`. */
int options_parse(char **arguments, struct options *options);

/* Loads the settings, and puts their files' -x variables beneath the command line's. */
int options_load_settings(struct options *options);

/* policy.c: the values of --map-by and --bind-to, and what follows from the two together. */
int options_map_by(struct options *options, struct policy *policy, const char *text);
int options_bind_to(struct options *options, struct policy *policy, const char *text);
/* Completes each program's policy from the common one, and that from the loaded settings. */
int options_settle(struct options *options);
