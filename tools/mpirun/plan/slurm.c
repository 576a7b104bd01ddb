/* The hosts and slots of the Slurm job that mpirun runs in. */
#include "base/error.h"
#include "plan/hosts.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { BRACKETS_MAX = 8, DIGITS_MAX = 18 };

/* Adds `done` followed by each name that `pattern` stands for. */
static bool expand(const char *done, const char *pattern, int depth, struct words *names) {
    const char *bracket = strchr(pattern, '[');
    if (!bracket) {
        words_add_format(names, "%s%s", done, pattern);
        return names->count <= HOSTS_MAX;
    }
    const char *close = strchr(bracket, ']');
    bool valid = close && depth < BRACKETS_MAX;
    for (const char *range = bracket + 1; valid && range <= close;) {
        char *end;
        long long first = strtoll(range, &end, 10), last = first;
        int width = (int)(end - range);
        if (*end == '-' && isdigit((unsigned char)end[1])) last = strtoll(end + 1, &end, 10);
        valid = isdigit((unsigned char)*range) && width <= DIGITS_MAX && first <= last &&
                (*end == ',' || end == close);
        for (long long number = first; valid && number <= last; number++) {
            char *longer =
                text_format("%s%.*s%0*lld", done, (int)(bracket - pattern), pattern, width, number);
            valid = expand(longer, close + 1, depth + 1, names);
            free(longer);
        }
        range = end + 1;
    }
    return valid;
}

bool slurm_expand_hosts(const char *text, struct words *names) {
    bool valid = true;
    while (valid && *text) {
        size_t length = 0;
        for (bool inside = false; text[length] && (inside || text[length] != ','); length++)
            inside = text[length] == '[' || (inside && text[length] != ']');
        char *pattern = text_format("%.*s", (int)length, text);
        valid = expand("", pattern, 0, names);
        free(pattern);
        text += length + (text[length] == ',');
    }
    return valid;
}

/* Takes the next "4" or "4(x3)" of a comma list. */
static bool take_count(const char **text, long *slots, long *repeats) {
    char *end;
    *slots = strtol(*text, &end, 10);
    *repeats = 1;
    if (!strncmp(end, "(x", 2)) {
        *repeats = strtol(end + 2, &end, 10);
        if (*end++ != ')') return false;
    }
    *text = end + (*end == ',');
    return *slots > 0 && *slots <= INT_MAX && *repeats > 0 && (!*end || *end == ',');
}

int slurm_read_allocation(struct host_list *list) {
    const char *hosts = getenv("SLURM_JOB_NODELIST");
    if (!hosts || !*hosts || !getenv("SLURM_JOB_ID")) return SL_SUCCESS;
    const char *variable = "SLURM_TASKS_PER_NODE", *counts = getenv(variable);
    if (!counts) counts = getenv(variable = "SLURM_JOB_CPUS_PER_NODE");
    struct words names = {0};
    int error = slurm_expand_hosts(hosts, &names)
                    ? SL_SUCCESS
                    : FAIL(SL_ERR_ARG, "cannot read SLURM_JOB_NODELIST=%.200s", hosts);
    const char *rest = counts ? counts : "";
    long slots = 0, repeats = 0;
    for (int i = 0; i < names.count && !error; i++, repeats--) {
        /* Inside a step, the counts cover only the step's nodes. The last one serves the rest. */
        if (repeats <= 0 && *rest && !take_count(&rest, &slots, &repeats))
            error = FAIL(SL_ERR_ARG, "cannot read %s=%.200s", variable, counts);
        struct host *host;
        if (!error) error = host_parse(names.items[i], list, &host, &(int){0});
        if (!error && host->is_local) host->slurm_name = text_copy(names.items[i]);
        if (!error) error = host_list_add(list, host, (int)slots);
    }
    words_free(&names);
    return error;
}
