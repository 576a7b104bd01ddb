/* Changing this process's environment. */
#pragma once

#include <stdbool.h>

/* As setenv, but ends the job if memory has run out: going on would ignore what was asked for. */
void environment_set(const char *name, const char *value, bool overwrite);

/* A variable that tells a library what to do while it starts, unless the user has set it. */
struct default_variable {
    const char *name, *value;
    bool is_ours;
};

/* Both take an array that ends with a NULL name. Once they are withdrawn, the programs that this
 * one starts cannot take them for the user's. */
void environment_set_defaults(struct default_variable *variables);
void environment_withdraw(const struct default_variable *variables);
