/* Guesses why ranks are stuck. */
#pragma once

#include "picture.h"

/* A few sentences, or NULL. Unless the whole job is known to stand still, it goes only by ranks
 * that have waited for a while, and says nothing that a slow rank could yet put right. */
const char *likely_cause(const struct picture *picture, bool standstill);
