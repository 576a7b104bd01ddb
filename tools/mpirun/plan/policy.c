/* The values of --map-by and --bind-to. */
#include "base/error.h"
#include "base/settings.h"
#include "plan/options.h"

#include <stdlib.h>
#include <string.h>

#define OBJECTS "hwthread, core, l1cache, l2cache, l3cache, numa, socket or package"

/* hwloc's name for what the user calls an object, or NULL. */
static char *object_named(const char *word) {
    static char *const names[][2] = {{"hwthread", "pu"},     {"core", "core"},
                                     {"l1cache", "l1cache"}, {"l2cache", "l2cache"},
                                     {"l3cache", "l3cache"}, {"numa", "numanode"},
                                     {"socket", "package"},  {"package", "package"}};
    for (size_t i = 0; word && i < COUNT_OF(names); i++)
        if (!strcasecmp(word, names[i][0])) return names[i][1];
    return NULL;
}

static bool is(const char *word, const char *wanted) {
    return word && !strcasecmp(word, wanted);
}

static bool take_pattern(struct policy *policy, char **rest) {
    const char *count = strsep(rest, ":"), *object = strsep(rest, ":,");
    int ranks;
    if (!count || !text_to_int(count, 1, &ranks) || ranks > RANKS_MAX) return false;
    if (is(object, "node")) {
        policy->ranks_per_host = ranks;
        return true;
    }
    policy->ranks_per_object = policy->binding.ranks_per_domain = ranks;
    return (policy->binding.domain = object_named(object));
}

static bool take_modifier(struct options *options, struct policy *policy, const char *word) {
    if (!strncasecmp(word, "pe=", 3)) {
        policy->has_units_per_rank = true;
        return text_to_int(word + 3, 1, &policy->binding.units_per_rank);
    }
    if (!strncasecmp(word, "file=", 5))
        options->rank_file = word + 5;
    else if (is(word, "nooversubscribe"))
        options->forbids_oversubscription = true;
    else if (is(word, "hwtcpus"))
        options->counts_threads = true;
    else if (is(word, "nolocal"))
        options->skips_local_host = true;
    else if (is(word, "display"))
        options->display_map = true;
    else
        return is(word, "oversubscribe") || is(word, "corecpus");
    return true;
}

int options_map_by(struct options *options, struct policy *policy, const char *text) {
    static struct words kept; /* `rank_file` may point into them. */
    words_add(&kept, text);
    char *rest = kept.items[kept.count - 1];
    policy->mapping_was_chosen = true;
    const char *first = strsep(&rest, ":");
    bool valid = true;
    if (is(first, "ppr"))
        valid = take_pattern(policy, &rest);
    else if (is(first, "node"))
        policy->map_by_host = true;
    else if (object_named(first))
        policy->binding.domain = object_named(first);
    else
        valid = !*first || is(first, "slot") || is(first, "rankfile");
    for (const char *word; valid && (word = strsep(&rest, ":,"));)
        valid = take_modifier(options, policy, word);
    if (valid && (options->rank_file || !is(first, "rankfile"))) return SL_SUCCESS;
    return FAIL(SL_ERR_ARG,
                "cannot map by \"%s\"; give slot, node, an object (" OBJECTS "), ppr:N:OBJECT or "
                "rankfile:file=FILE, and then any of :PE=N, :OVERSUBSCRIBE, :NOOVERSUBSCRIBE, "
                ":HWTCPUS and :NOLOCAL",
                text);
}

int options_bind_to(struct options *options, struct policy *policy, const char *text) {
    char *copy = text_copy(text), *rest = copy;
    const char *first = strsep(&rest, ":");
    policy->binding_was_chosen = true;
    policy->binding.unit = is(first, "none") ? "" : object_named(first);
    bool valid = policy->binding.unit;
    /* MPICH writes core:2 for two cores a rank. */
    for (const char *word; valid && (word = strsep(&rest, ":,"));) {
        options->reports_bindings |= is(word, "report");
        valid = is(word, "report") || is(word, "overload-allowed") || is(word, "if-supported") ||
                text_to_int(word, 1, &policy->binding.units_per_rank);
    }
    free(copy);
    return valid ? SL_SUCCESS
                 : FAIL(SL_ERR_ARG, "cannot bind to \"%s\"; give none, " OBJECTS, text);
}

/* A program's own mapping replaces the common one, and likewise its binding. */
static void inherit(struct policy *policy, const struct policy *common) {
    struct policy own = *policy;
    if (!own.mapping_was_chosen && !own.ranks_per_host) *policy = *common;
    policy->mapping_was_chosen = own.mapping_was_chosen || own.ranks_per_host;
    const struct policy *binder = own.binding_was_chosen ? &own : common;
    policy->binding_was_chosen = binder->binding_was_chosen;
    policy->binding.unit = binder->binding.unit;
    if (!policy->has_units_per_rank && !binder->has_units_per_rank)
        policy->binding.units_per_rank = binder->binding.units_per_rank;
}

/* A mapping that would otherwise mean nothing is also a request for binding. */
static int settle(struct options *options, struct policy *policy) {
    struct binding *binding = &policy->binding;
    bool by_processor = !strcmp(binding->domain, "core") || !strcmp(binding->domain, "pu");
    options->counts_threads |= !strcmp(binding->domain, "pu") && !policy->ranks_per_object;
    if (!policy->binding_was_chosen && (policy->has_units_per_rank || options->rank_file))
        binding->unit = options->counts_threads ? "pu" : "core";
    else if (!policy->binding_was_chosen)
        binding->unit = by_processor || !*binding->domain ? EQUAL_SHARE : binding->domain;
    if (by_processor && binding->units_per_rank > 1) binding->domain = "";
    if (options->rank_file &&
        (policy->ranks_per_host || policy->ranks_per_object || policy->map_by_host))
        return FAIL(SL_ERR_ARG,
                    "a rank file places every rank, so it cannot go with -N or --map-by");
    return SL_SUCCESS;
}

int options_settle(struct options *options) {
    struct policy *common = &options->policy;
    bool is_mapped = common->mapping_was_chosen || options->rank_file;
    if (!is_mapped && *settings.map_by && options_map_by(options, common, settings.map_by))
        return FAIL(SL_ERR_ARG, "%s: %s", setting_source(settings_find("map_by")), error_detail());
    if (!common->binding_was_chosen && *settings.bind_to &&
        options_bind_to(options, common, settings.bind_to))
        return FAIL(SL_ERR_ARG, "%s: %s", setting_source(settings_find("bind_to")), error_detail());
    int error = SL_SUCCESS;
    for (int i = 0; i < options->program_count && !error; i++) {
        inherit(&options->programs[i].policy, common);
        error = settle(options, &options->programs[i].policy);
    }
    return error;
}
