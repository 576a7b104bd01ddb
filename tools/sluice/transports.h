/* Describing the transports and devices that a job would find. */
#pragma once

#include "info/forecast.h"

/* Returns an SL_ERR_* class. */
int print_transports(const struct job_shape *shape, const struct forecast *forecast);
