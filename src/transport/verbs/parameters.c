#include "transport/verbs/parameters.h"

#include "base/error.h"
#include "base/ini.h"
#include "base/prefix.h"
#include "base/settings/provenance.h"
#include "base/text.h"
#include "base/word.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EAGER_RDMA_BY_DEVICE = 2, LEAST_MTU = 256, LARGEST_MTU = 4096 };

static const struct {
    const char *setting, *file_key;
    int64_t largest;
} keys[PARAMETER_KEYS] = {
    [PARAMETER_QUEUES] = {"verbs_receive_queues", "receive_queues", 0},
    [PARAMETER_EAGER_LIMIT] = {"verbs_eager_limit", NULL, 0},
    [PARAMETER_MAX_SEND_SIZE] = {"verbs_max_send_size", NULL, 0},
    [PARAMETER_EAGER_RDMA] = {"verbs_eager_rdma", "use_eager_rdma", 1},
    [PARAMETER_MAX_INLINE_DATA] = {"verbs_max_inline_data", "max_inline_data", 1 << 20},
    [PARAMETER_MTU] = {"verbs_mtu", "mtu", LARGEST_MTU},
    [PARAMETER_IGNORE_DEVICE] = {NULL, "ignore_device", 1},
};

/* Whether a list of ids is there, and whom it names. */
struct ids {
    bool given, device, zero;
};

struct reading {
    uint32_t vendor, part;
    bool aloud;
    struct parameters of_device, of_all;
    /* The section being read. */
    int section_line;
    char section_source[SOURCE_TEXT];
    struct ids vendors, parts;
    struct parameters section;
};

static void clear(struct parameters *parameters) {
    for (int key = 0; key < PARAMETER_KEYS; key++)
        parameters->at[key] = (struct parameter){.value = PARAMETER_UNSET};
}

static void overlay(struct parameters *under, const struct parameters *over) {
    for (int key = 0; key < PARAMETER_KEYS; key++)
        if (over->at[key].value != PARAMETER_UNSET) under->at[key] = over->at[key];
    if (over->at[PARAMETER_QUEUES].value != PARAMETER_UNSET) under->queues = over->queues;
}

static int take_queues(struct parameters *parameters, const char *text, const char *source) {
    if (queues_parse(text, &parameters->queues))
        return FAIL(SL_ERR_ARG, "%s: bad receive queues: %s", source, error_detail());
    parameters->at[PARAMETER_QUEUES].value = parameters->queues.count;
    return SL_SUCCESS;
}

/* Decimal, or hexadecimal after 0x. */
static bool read_number(struct word word, int64_t least, int64_t most, int64_t *value) {
    char *end;
    *value = strtoll(word.start, &end, strncasecmp(word.start, "0x", 2) ? 10 : 16);
    return word.length && end == word.start + word.length && *value >= least && *value <= most;
}

static int take_ids(const struct ini_pair *pair, uint32_t wanted, struct ids *ids) {
    *ids = (struct ids){0};
    for (struct word rest = word_of(pair->value), word; word_next(&rest, ", \t", &word);) {
        int64_t id;
        if (!read_number(word, 0, UINT32_MAX, &id))
            return FAIL(SL_ERR_ARG, "%s: %s has '%.*s', which is not a decimal or 0x number",
                        pair->source, pair->name, (int)word.length, word.start);
        *ids = (struct ids){true, ids->device || id == wanted, ids->zero || id == 0};
    }
    return SL_SUCCESS;
}

static int take_value(struct parameters *section, int key, const struct ini_pair *pair) {
    struct parameter *parameter = &section->at[key];
    snprintf(parameter->source, SOURCE_TEXT, "%s, section [%s]", pair->source, pair->section);
    if (key == PARAMETER_QUEUES) return take_queues(section, pair->value, pair->source);
    bool valid =
        read_number(word_of(pair->value), PARAMETER_UNSET, keys[key].largest, &parameter->value);
    if (key == PARAMETER_MTU &&
        (!valid || parameter->value < LEAST_MTU || parameter->value & (parameter->value - 1)))
        return FAIL(SL_ERR_ARG, "%s: mtu is '%s', and must be 256, 512, 1024, 2048 or 4096",
                    pair->source, pair->value);
    if (valid) return SL_SUCCESS;
    return FAIL(SL_ERR_ARG, "%s: %s is '%s', and must be from 0 to %" PRId64, pair->source,
                pair->name, pair->value, keys[key].largest);
}

static void end_section(struct reading *reading) {
    if (*reading->section_source && reading->aloud &&
        !(reading->vendors.given && reading->parts.given))
        warn_user("%s: ignoring a section that lacks vendor_id or vendor_part_id",
                  reading->section_source);
    if (reading->vendors.zero && reading->parts.zero) overlay(&reading->of_all, &reading->section);
    if (reading->vendors.device && reading->parts.device)
        overlay(&reading->of_device, &reading->section);
    reading->vendors = reading->parts = (struct ids){0};
    *reading->section_source = '\0';
    clear(&reading->section);
}

static int take_pair(void *context, const struct ini_pair *pair) {
    struct reading *reading = context;
    if (pair->section_line != reading->section_line) end_section(reading);
    reading->section_line = pair->section_line;
    if (!*reading->section_source)
        snprintf(reading->section_source, SOURCE_TEXT, "%s", pair->source);
    if (!strcasecmp(pair->name, "vendor_id"))
        return take_ids(pair, reading->vendor, &reading->vendors);
    if (!strcasecmp(pair->name, "vendor_part_id"))
        return take_ids(pair, reading->part, &reading->parts);
    for (int key = 0; key < PARAMETER_KEYS; key++)
        if (keys[key].file_key && !strcasecmp(pair->name, keys[key].file_key))
            return take_value(&reading->section, key, pair);
    /* That key is about a way of connecting that Sluice does not use. */
    if (reading->aloud && strcasecmp(pair->name, "rdmacm_reject_causes_connect_error"))
        warn_user("%s: ignoring the unknown key '%s'", pair->source, pair->name);
    return SL_SUCCESS;
}

/* Frees the path. */
static int read_file(struct reading *reading, char *path, bool required) {
    int error =
        required || !access(path, F_OK) ? ini_read(path, take_pair, NULL, reading) : SL_SUCCESS;
    if (!error) end_section(reading);
    free(path);
    return error;
}

int parameters_from_settings(struct parameters *result) {
    clear(result);
    struct parameter *at = result->at;
    at[PARAMETER_EAGER_LIMIT].value = settings.verbs_eager_limit;
    at[PARAMETER_MAX_SEND_SIZE].value = settings.verbs_max_send_size;
    at[PARAMETER_MAX_INLINE_DATA].value = settings.verbs_max_inline_data;
    if (settings.verbs_eager_rdma != EAGER_RDMA_BY_DEVICE)
        at[PARAMETER_EAGER_RDMA].value = settings.verbs_eager_rdma;
    if (settings.verbs_mtu) at[PARAMETER_MTU].value = LEAST_MTU << (settings.verbs_mtu - 1);
    for (int key = 0; key < PARAMETER_KEYS; key++)
        if (keys[key].setting)
            snprintf(at[key].source, SOURCE_TEXT, "%s",
                     setting_source(settings_find(keys[key].setting)));
    if (!settings.verbs_max_send_size)
        return FAIL(SL_ERR_ARG, "%s: the largest fragment must have at least 1 byte",
                    at[PARAMETER_MAX_SEND_SIZE].source);
    if (!*settings.verbs_receive_queues) return SL_SUCCESS;
    return take_queues(result, settings.verbs_receive_queues, at[PARAMETER_QUEUES].source);
}

int parameters_for_device(uint32_t vendor, uint32_t part, bool aloud, struct parameters *result) {
    struct reading reading = {.vendor = vendor, .part = part, .aloud = aloud};
    clear(&reading.of_device);
    clear(&reading.of_all);
    clear(&reading.section);
    struct parameters chosen;
    int error = parameters_from_settings(&chosen);
    const char *prefix = install_prefix();
    if (!error && prefix)
        error = read_file(&reading, text_format("%s/share/sluice/devices.ini", prefix), false);
    struct word rest = word_of(settings.verbs_device_files), word;
    while (!error && word_next(&rest, ":", &word))
        error = read_file(&reading, text_format("%.*s", (int)word.length, word.start), true);
    if (error) return error;
    *result = reading.of_all;
    overlay(result, &reading.of_device);
    overlay(result, &chosen);
    return SL_SUCCESS;
}

void parameter_default(struct parameters *parameters, enum parameter_key key, int64_t value,
                       const char *formula, ...) {
    struct parameter *parameter = &parameters->at[key];
    if (parameter->value != PARAMETER_UNSET) return;
    parameter->value = value;
    char *rest = stpcpy(parameter->source, "default: ");
    va_list inputs;
    va_start(inputs, formula);
    vsnprintf(rest, SOURCE_TEXT - (size_t)(rest - parameter->source), formula, inputs);
    va_end(inputs);
}

int parameters_check_limits(const struct parameters *parameters) {
    uint32_t most = queues_largest(&parameters->queues);
    for (int key = PARAMETER_EAGER_LIMIT; key <= PARAMETER_MAX_SEND_SIZE; key++)
        if (parameters->at[key].value > most)
            return FAIL(SL_ERR_ARG,
                        "%s: %s is %" PRId64
                        ", and must be at most the size of the last receive queue (%u)",
                        parameters->at[key].source, keys[key].setting, parameters->at[key].value,
                        most);
    return SL_SUCCESS;
}

void parameters_publish(const struct parameters *parameters, survey_note *note) {
    for (int key = 0; key < PARAMETER_KEYS; key++) {
        const struct parameter *parameter = &parameters->at[key];
        if (!keys[key].setting || parameter->value == PARAMETER_UNSET) continue;
        char value[QUEUES_TEXT];
        snprintf(value, sizeof value, "%" PRId64, parameter->value);
        if (key == PARAMETER_QUEUES) queues_format(&parameters->queues, value);
        if (note) note(keys[key].setting, value, parameter->source);
        const struct setting *setting = settings_find(keys[key].setting);
        if (strncmp(parameter->source, setting_source(setting), SOURCE_TEXT - 1) != 0)
            setting_derive(setting, value, parameter->source);
    }
}
