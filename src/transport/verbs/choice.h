/* Whether a job uses verbs, and what the user is told if it cannot. */
#pragma once

#include "transport/verbs/verbs.h"

/* Sets up the first rail. Leaves nothing behind if it fails. */
typedef int port_starter(const struct verbs_survey *survey, const struct verbs_sizing *sizing);

/* Calls `start` if the job should use verbs and has a port for it. Without one, or if that fails,
 * the job goes on if the settings allow TCP. */
int verbs_choose(port_starter *start, bool *used);

unsigned verbs_rdma_kinds(const struct verbs_port *port);

/* Advice for a message about locked memory, for a rank that needs so many bytes. */
const char *verbs_limit_advice(size_t needed, char text[REASON_TEXT]);
