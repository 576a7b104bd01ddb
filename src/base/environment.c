#include "base/environment.h"

#include "base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void environment_set(const char *name, const char *value, bool overwrite) {
    if (setenv(name, value, overwrite))
        fatal("cannot set the variable %s: %s", name, strerror(errno));
}

void environment_set_defaults(struct default_variable *variables) {
    for (; variables->name; variables++) {
        variables->is_ours = !getenv(variables->name);
        environment_set(variables->name, variables->value, false);
    }
}

void environment_withdraw(const struct default_variable *variables) {
    for (; variables->name; variables++)
        if (variables->is_ours) unsetenv(variables->name);
}
