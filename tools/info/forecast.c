#include "info/forecast.h"

#include "base/error.h"
#include "base/settings.h"

#include <stdlib.h>
#include <string.h>

/* The fewest that need a network. */
enum { USUAL_HOSTS = 2 };

static int read_number(const char *option, const char *text, long least, long *value) {
    char *end;
    *value = strtol(text, &end, 10);
    if (end != text && !*end && *value >= least && *value <= INT32_MAX) return SL_SUCCESS;
    return FAIL(SL_ERR_ARG, "%s is '%s', and must be from %ld to %d", option, text, least,
                INT32_MAX);
}

static int read_limit(const char *text, size_t *limit) {
    long kibibytes = 0;
    bool unlimited = !strcasecmp(text, "unlimited");
    int error = unlimited ? SL_SUCCESS : read_number("--locked-memory", text, 0, &kibibytes);
    *limit = unlimited ? SIZE_MAX : (size_t)kibibytes << 10;
    return error;
}

int shape_take_option(struct job_shape *shape, char ***next) {
    const char *option = (*next)[0], *value = (*next)[1];
    if (value) {
        const char *name = option + min_size(strspn(option, "-"), 2);
        *next += 2;
        if (!strcmp(name, "ranks")) return read_number(option, value, 1, &shape->ranks);
        if (!strcmp(name, "hosts")) return read_number(option, value, 1, &shape->hosts);
        if (!strcmp(name, "locked-memory")) return read_limit(value, &shape->locked_limit);
        if (!strcmp(name, "tune") || !strcmp(name, "am")) return settings_give_tune_files(value);
        if (!strcmp(name, "mca") && **next) return settings_give_option(value, *(*next)++);
    }
    return FAIL(SL_ERR_ARG, "'%s' is unknown or lacks a value; --help lists the options", option);
}

int shape_settle(struct job_shape *shape, long usual_hosts) {
    if (!shape->hosts) shape->hosts = shape->ranks == 1 ? 1 : usual_hosts;
    if (!shape->ranks) shape->ranks = shape->hosts;
    if (shape->hosts <= shape->ranks) return SL_SUCCESS;
    return FAIL(SL_ERR_ARG, "--hosts is %ld, and must be at most --ranks (%ld)", shape->hosts,
                shape->ranks);
}

struct verbs_demand shape_demand(const struct job_shape *shape) {
    long local = settings_allow_transport("shm") ? shape->ranks / shape->hosts : 1;
    return (struct verbs_demand){.peers = (int)(shape->ranks - local),
                                 .locked_limit = shape->locked_limit};
}

int forecast_make(struct job_shape *shape, const struct forecast **forecast) {
    static struct forecast made = {.sizing.fits = true};
    *forecast = &made;
    int error = shape_settle(shape, USUAL_HOSTS);
    if (!error) error = settings_load_for_launcher();
    if (error || !settings_allow_transport("verbs")) return error;
    error = verbs_preview(shape_demand(shape), &made.verbs, &made.sizing);
    if (!error) parameters_publish(&made.sizing.parameters);
    return error;
}
