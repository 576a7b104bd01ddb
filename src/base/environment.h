/* Changing this process's environment. */
#pragma once

#include <stdbool.h>

/* As setenv, but ends the job if memory has run out: going on would ignore what was asked for. */
void environment_set(const char *name, const char *value, bool overwrite);
