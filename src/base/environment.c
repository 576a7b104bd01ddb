#include "base/environment.h"

#include "base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void environment_set(const char *name, const char *value, bool overwrite) {
    if (setenv(name, value, overwrite))
        fatal("cannot set the variable %s: %s", name, strerror(errno));
}
