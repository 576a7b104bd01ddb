/* The search for deadlock. */
#pragma once

#include "base/compiler.h"

void sweep_open(void);
void sweep_close(void);

/* As events.resting. */
int64_t sweep_take_part(int64_t now);
