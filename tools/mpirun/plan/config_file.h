/* The file of --configfile, in which each line is a program with its flags. */
#pragma once

#include "plumbing/words.h"

/* Calls `take` with each line's words, which end in NULL and are never freed. */
int config_file_read(const char *path, int (*take)(void *state, char **words), void *state);
