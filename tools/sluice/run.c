/* `sluice run`: becomes a program that loads Sluice in place of the MPI that it was built for. */
#include "base/error.h"
#include "commands.h"
#include "loader/redirect.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As a shell reports them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

int command_run(char **arguments) {
    if (*arguments && strcmp(*arguments, "--") == 0) arguments++;
    if (!*arguments) {
        warn_user("run needs a program: sluice run PROGRAM [ARGUMENT]...");
        return EXIT_USAGE;
    }
    if (redirect_to_sluice() != SL_SUCCESS) {
        warn_user("%s", error_detail());
        return EXIT_FAILURE;
    }
    execvp(*arguments, arguments);
    int cause = errno;
    warn_user("cannot run %s: %s", *arguments, strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
