/* The values that the verbs transport runs with, and where each came from: a setting, a device
 * file in the format of Open MPI's mca-btl-openib-device-params.ini, or a formula. */
#pragma once

#include "transport/survey.h"
#include "transport/verbs/queues.h"

enum parameter_key {
    PARAMETER_QUEUES,
    PARAMETER_EAGER_LIMIT,
    PARAMETER_MAX_SEND_SIZE,
    PARAMETER_EAGER_RDMA,
    PARAMETER_MAX_INLINE_DATA,
    PARAMETER_MTU, /* In bytes. */
    PARAMETER_IGNORE_DEVICE,
    PARAMETER_KEYS
};

enum { PARAMETER_UNSET = -1, SOURCE_TEXT = 256 };

struct parameter {
    int64_t value; /* For the queues, how many there are. */
    /* As in "--mca NAME", "FILE:LINE, section [LABEL]" or "default: FORMULA". */
    char source[SOURCE_TEXT];
};

struct parameters {
    struct parameter at[PARAMETER_KEYS];
    struct queues queues;
};

/* Takes the settings, then the device's sections, then those of vendor 0 and part 0. What none of
 * them gives is left unset, for verbs_size. Warnings are printed only if `aloud`. */
int parameters_for_device(uint32_t vendor, uint32_t part, bool aloud, struct parameters *result);

/* The same without reading any file. */
int parameters_from_settings(struct parameters *result);

void parameter_default(struct parameters *parameters, enum parameter_key key, int64_t value,
                       const char *formula, ...) __attribute__((format(printf, 4, 5)));

/* Fails if the eager limit or the largest fragment exceeds the last queue's size. */
int parameters_check_limits(const struct parameters *parameters);

/* Makes these the values that `sluice info` and show_settings report. `note` may be NULL. */
void parameters_publish(const struct parameters *parameters, survey_note *note);
