/* What a job started from this shell would find, worked out by the library's own code. Functions
 * return SL_ERR_* classes. */
#pragma once

#include "transport/survey.h"

struct job_shape {
    long ranks, hosts; /* 0 if not given. */
    size_t locked_limit, descriptors;
};

/* With its hard limits, and no ranks or hosts yet. */
struct job_shape shape_of_this_shell(void);

/* Takes an option about the job or its settings, with its values, and moves past them. */
int shape_take_option(struct job_shape *shape, char ***next);

/* Gives hosts a rank each, and ranks this many hosts, where the options left that open. */
int shape_settle(struct job_shape *shape, long usual_hosts);

/* Its `peers` are those that a rank reaches by a network. */
struct verbs_demand shape_demand(const struct job_shape *shape);

/* As ranks would, which also have the variables that a tune file's -x sets. */
int forecast_load_settings(void);

struct row {
    struct row *next;
    char *name, *value, *remark;
};

/* What verbs_preview says. There are no rows if the settings leave verbs out. */
struct forecast {
    struct verbs_preview verbs;
    struct row *ports, *values;
    const char *chosen_port; /* Or NULL. */
};

/* Loads the settings and derives those that depend on the job and the devices, for setting_trace.
 * The forecast lasts as long as the process. */
int forecast_make(struct job_shape *shape, const struct forecast **forecast);

/* The last step of that alone. Call only one of the two, once. */
int forecast_verbs(const struct job_shape *shape, const struct forecast **forecast);
