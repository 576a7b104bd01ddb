/* The search for deadlock. */
#pragma once

#include "engine/endpoint.h"

void sweep_open(void);
void sweep_close(void);

/* As events.resting. */
int64_t sweep_take_part(int64_t now);

/* As events.testing. A rank that has only spun for suspicion_delay takes part, but in no proof. */
bool sweep_take_part_in_tests(const struct vain_test *test, int64_t now);
