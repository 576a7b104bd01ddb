/* Chooses the method of joining. */
#include "base/environment.h"
#include "base/error.h"
#include "base/parts.h"
#include "boot/method.h"
#include "boot/protocol.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct job job = {.segment_fd = -1};

static const struct boot_method *const methods[] = {&boot_by_mpirun, &boot_by_pmi};
static const struct boot_method *method; /* NULL outside a job. */

/* A digest of the variables by which launchers address a rank. A process that has joined leaves
 * it in the environment, so its children can tell inherited variables from a new launcher's. */
static void digest_launcher_variables(char *text, size_t capacity) {
    static const char *const variables[] = {LAUNCHER_VARIABLE, "PMIX_NAMESPACE", "PMIX_RANK",
                                            "PMI_FD",          "PMI_PORT",       "PMI_RANK",
                                            "PMI_SIZE",        "SLURM_STEP_ID"};
    uint64_t digest = 0;
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        for (const char *c = getenv(variables[i]); c && *c; c++)
            digest = digest * 131 + (uint8_t)*c;
        digest = digest * 131 + 1;
    }
    snprintf(text, capacity, "%" PRIx64, digest);
}

/* Running as rank 0 of 1 under a launcher that started several would silently be wrong. */
static int refuse_unknown_launcher(void) {
    if (!HAVE_PMIX && getenv("PMIX_NAMESPACE"))
        return FAIL(SL_ERR_OTHER, "the launcher speaks PMIx, which this build of Sluice lacks; use "
                                  "Sluice's mpirun, or srun with --mpi=pmi2");
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const char *size = getenv(sizes[i]);
        if (size && strtol(size, NULL, 10) > 1)
            return FAIL(SL_ERR_OTHER,
                        "this Sluice program is one of several (%s=%s), but its launcher offers no "
                        "way to join them; use Sluice's mpirun, or srun with --mpi=pmix or "
                        "--mpi=pmi2",
                        sizes[i], size);
    }
    return SL_SUCCESS;
}

static int choose_method(const char *digest, const struct boot_method **chosen) {
    *chosen = &boot_alone;
    const char *taken = getenv(JOINED_VARIABLE);
    if (taken && strcmp(taken, digest) == 0) return SL_SUCCESS;
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (!methods[i]->offered()) continue;
        *chosen = methods[i];
        return SL_SUCCESS;
    }
    return refuse_unknown_launcher();
}

int boot_join(void) {
    char digest[32];
    digest_launcher_variables(digest, sizeof digest);
    const struct boot_method *chosen;
    int error = choose_method(digest, &chosen);
    if (!error) error = chosen->join();
    if (error == JOIN_TAKEN) error = (chosen = &boot_alone)->join();
    if (error) return error;
    method = chosen;
    if (!job.launch_id) job.launch_id = job.id;
    environment_set(JOINED_VARIABLE, digest, true);
    error_join_job(job.rank, boot_abort);
    return SL_SUCCESS;
}

void boot_leave(void) {
    if (!method) return;
    if (method->leave) method->leave();
    method = NULL;
    job.seats = NULL;
    job.placement = placement_by_rule(job.size, 0, 1, job.size);
    close(job.segment_fd);
    job.segment_fd = -1;
}

void boot_tell_stage(enum boot_stage stage) {
    method->tell_stage(stage);
}

int boot_next_death(void) {
    return method->next_death();
}

void boot_abort(int code) {
    fflush(NULL);
    if (method && method->end_job) method->end_job(code);
    _exit(boot_abort_status(code));
}

int boot_exchange(const void *record, size_t bytes) {
    return method->exchange(record, bytes);
}

struct reader boot_host_record(int host) {
    return method->host_record(host);
}
