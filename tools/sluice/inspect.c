/* The commands that look at running jobs, which the inspector's own program carries out. */
#include "base/error.h"
#include "base/prefix.h"
#include "commands.h"
#include "diagnose/report.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int command_inspect(char **arguments) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" INSPECTOR_PATH, install_prefix() ? install_prefix() : "");
    execv(path, arguments - 2); /* It needs the command's name too. */
    fatal("cannot run %s: %s", path, strerror(errno));
}
