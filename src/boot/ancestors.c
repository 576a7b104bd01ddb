/* A rank that was started under `env -i` has lost its launcher's variables, and would take itself
 * for a job of one. The launcher is still among its ancestors. */
#include "base/error.h"
#include "base/word.h"
#include "boot/boot.h"
#include "boot/method.h"
#include "boot/protocol.h"
#include "os/kernel_file.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The keeper holds a memory file with its socket's name. Another user's cannot be listed. */
static int ask_keeper(pid_t keeper, pid_t child) {
    char text[64], name[32] = "";
    snprintf(text, sizeof text, "/proc/%d/fd", keeper);
    DIR *files = opendir(text);
    for (const struct dirent *file; files && !*name && (file = readdir(files));) {
        memset(text, 0, sizeof text);
        if (readlinkat(dirfd(files), file->d_name, text, sizeof text - 1) > 0 &&
            !strncmp(text, "/memfd:" SOCKET_PREFIX, strlen("/memfd:" SOCKET_PREFIX)))
            sscanf(text, "/memfd:%31s", name);
    }
    if (files) closedir(files);
    return *name ? boot_fetch_variables(name, child)
                 : FAIL(SL_ERR_OTHER, "mpirun started this process, which has lost both its "
                                      "variables and its user; keep those that start with SLUICE_");
}

int boot_search_ancestors(void) {
    static const char *const signs[] = {LAUNCHER_VARIABLE, JOINED_VARIABLE, "PMI_RANK", "PMIX_RANK",
                                        "SLURM_JOB_ID"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (getenv(signs[i])) return SL_SUCCESS;
    char status[512];
    for (pid_t child = getpid(), parent = getppid();
         parent > 0 && kernel_file_read(status, sizeof status, "/proc/%d/stat", parent);) {
        const char *start = strchr(status, '('), *end = strrchr(status, ')');
        if (!start || !end) break;
        struct word name = {start + 1, (size_t)(end - start - 1)};
        int launcher =
            word_choice(KEEPER_NAME " hydra_pmi_proxy orted prted orterun prterun mpirun "
                                    "mpirun.openmpi slurmstepd palsd",
                        name);
        if (launcher == 0) return ask_keeper(parent, child);
        if (launcher > 0) {
            warn_user(
                "this process runs as a job of one, since the variables of %.*s, which started "
                "it, were cleared",
                (int)name.length, name.start);
            break;
        }
        child = parent;
        parent = (pid_t)strtol(end + sizeof ") S", NULL, 10);
    }
    return SL_SUCCESS;
}
