/* PMIx, through the site's library. It is loaded only when a launcher asks for it. */
#include "base/error.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "boot/pmi/store.h"
#include "os/thread.h"

#include <dlfcn.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>

#define EACH_FUNCTION(X) \
    X(Init) X(Finalize) X(Abort) X(Put) X(Commit) X(Fence) X(Get) X(Error_string)

static struct {
#define DECLARE(name) __typeof__(PMIx_##name) *name;
    EACH_FUNCTION(DECLARE)
} pmix;

static pmix_proc_t self;

static int checked(pmix_status_t status, const char *call) {
    if (status == PMIX_SUCCESS) return SL_SUCCESS;
    return FAIL(SL_ERR_OTHER,
                "%s failed with %s; if %s is not the launcher's PMIx, set pmix_library", call,
                pmix.Error_string(status), settings.pmix_library);
}

/* Never unloaded: PMIx leaves thread destructors behind. Global, for its own plug-ins. */
static int load_library(void) {
    void *library = dlopen(settings.pmix_library, RTLD_LAZY | RTLD_GLOBAL);
#define FIND(name) &&(pmix.name = dlsym(library, "PMIx_" #name))
    if (library EACH_FUNCTION(FIND)) return SL_SUCCESS;
    return FAIL(SL_ERR_OTHER,
                "the launcher speaks PMIx, but Sluice cannot load it (%s); set pmix_library to the "
                "library's path",
                dlerror());
}

static pmix_status_t fetch(pmix_rank_t rank, const char *key, pmix_value_t **value) {
    pmix_proc_t owner = self;
    owner.rank = rank;
    return pmix.Get(&owner, key, NULL, 0, value);
}

/* -1 if the launcher does not say. */
static int fetch_number(pmix_rank_t rank, const char *key) {
    pmix_value_t *value;
    if (fetch(rank, key, &value) != PMIX_SUCCESS) return -1;
    int number = value->type == PMIX_UINT32 || value->type == PMIX_INT ? value->data.integer : -1;
    free(value);
    return number;
}

static bool offered(void) {
    return getenv("PMIX_NAMESPACE") && getenv("PMIX_RANK");
}

static int open_store(void) {
    int error = load_library();
    struct adoption adoption = thread_adoption_begin();
    if (!error) error = checked(pmix.Init(&self, NULL, 0), "PMIx_Init");
    thread_adoption_end(&adoption);
    if (error) return error;
    job.rank = (int)self.rank;
    job.size = fetch_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    job.universe_size = fetch_number(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE);
    job.appnum = fetch_number(self.rank, PMIX_APPNUM);
    if (job.rank >= 0 && job.rank < job.size) return SL_SUCCESS;
    return FAIL(SL_ERR_OTHER, "PMIx says that this is rank %d of %d", job.rank, job.size);
}

static void close_store(void) {
    pmix.Finalize(NULL, 0);
}

static const char *full_key(pmix_key_t full, const char *key) {
    snprintf(full, sizeof(pmix_key_t), "sluice.%s", key);
    return full;
}

static int put(const char *key, const void *data, size_t bytes) {
    pmix_key_t full;
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)data, bytes}};
    int error = checked(pmix.Put(PMIX_GLOBAL, full_key(full, key), &value), "PMIx_Put");
    return error ? error : checked(pmix.Commit(), "PMIx_Commit");
}

/* Brings the values to each host, so that a later get needs no other host. */
static int fence(void) {
    pmix_info_t collect = {.key = PMIX_COLLECT_DATA, .value = {PMIX_BOOL, .data.flag = true}};
    return checked(pmix.Fence(NULL, 0, &collect, 1), "PMIx_Fence");
}

static int get(int rank, const char *key, struct bytes *bytes) {
    pmix_key_t full;
    pmix_value_t *value;
    int error = checked(fetch(rank, full_key(full, key), &value), "PMIx_Get");
    if (error) return error;
    bytes_append(bytes, value->data.bo.bytes, value->data.bo.size);
    free(value->data.bo.bytes);
    free(value);
    return SL_SUCCESS;
}

static void end_job(int status) {
    pmix.Abort(status, "the program called MPI_Abort or met a fatal error", NULL, 0);
}

const struct store pmix_store = {offered, open_store, close_store, put, fence, get, end_job};
