/* A published name is a file in a folder of the user's, so it needs no server. The file is named by
 * a digest of the service's name, and holds the port's. After a zero byte comes its publisher. */
#include "base/error.h"
#include "base/list.h"
#include "base/memory.h"
#include "base/settings.h"
#include "os/kernel_file.h"
#include "world/dynamic/dynamic.h"
#include "world/dynamic/port.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sodium/crypto_hash_sha256.h>
#include <sodium/utils.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DIGEST_TEXT = 2 * crypto_hash_sha256_BYTES + 1, PATH_TEXT = PATH_MAX + DIGEST_TEXT };

struct place {
    char folder[PATH_MAX], file[PATH_TEXT];
};

struct publication {
    struct list all;
    char port_name[SL_MAX_PORT_NAME];
    char service[];
};

struct publisher {
    char boot_id[40];
    uint64_t pid_space; /* With that, the table of processes. */
    int64_t pid;
};

static struct list publications = LIST_INIT(publications);

static int find_place(const char *service, struct place *place) {
    const char *home = getenv("HOME"), *chosen = settings.name_folder;
    if (!*chosen && (!home || !*home))
        return FAIL(SL_ERR_OTHER, "HOME is not set, so give the setting name_folder");
    if (snprintf(place->folder, PATH_MAX, "%s%s", *chosen ? chosen : home,
                 *chosen ? "" : "/.sluice-names") >= PATH_MAX)
        return FAIL(SL_ERR_OTHER, "the folder for names has a path of over %d bytes", PATH_MAX);
    uint8_t digest[crypto_hash_sha256_BYTES];
    char text[DIGEST_TEXT];
    crypto_hash_sha256(digest, (const uint8_t *)service, strlen(service));
    snprintf(place->file, sizeof place->file, "%s/%s", place->folder,
             sodium_bin2hex(text, sizeof text, digest, sizeof digest));
    return SL_SUCCESS;
}

/* All zeroes without /proc. */
static struct publisher this_publisher(void) {
    struct publisher own = {0};
    struct stat space;
    if (!stat("/proc/self/ns/pid", &space) &&
        kernel_file_read(own.boot_id, sizeof own.boot_id, "/proc/sys/kernel/random/boot_id")) {
        own.pid_space = space.st_ino;
        own.pid = getpid();
    }
    return own;
}

/* Only its own host can tell. */
static bool has_died(const struct publisher *publisher) {
    struct publisher own = this_publisher();
    return publisher->pid > 0 && !memcmp(publisher, &own, offsetof(struct publisher, pid)) &&
           kill((pid_t)publisher->pid, 0) && errno == ESRCH;
}

/* Returns 0 or an errno value. */
static int read_name(const struct place *place, char port_name[SL_MAX_PORT_NAME]) {
    /* Opening the folder makes NFS look again for a file that was missing a moment ago. */
    int folder = open(place->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return errno;
    close(folder);
    int file = open(place->file, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) return errno;
    /* In a folder that others may write, their files would lead this job to their ports. */
    struct stat status;
    errno = EACCES;
    bool is_own = !fstat(file, &status) && status.st_uid == geteuid();
    ssize_t length = is_own ? read(file, port_name, SL_MAX_PORT_NAME - 1) : -1;
    int cause = length < 0 ? errno : 0;
    if (!cause) port_name[length] = '\0';
    struct publisher publisher;
    if (!cause &&
        pread(file, &publisher, sizeof publisher, (off_t)strlen(port_name) + 1) ==
            sizeof publisher &&
        has_died(&publisher))
        cause = EOWNERDEAD;
    close(file);
    return cause;
}

/* A reader sees the old file or the whole of the new one. */
static int write_name(const struct place *place, const char *port_name) {
    char draft[PATH_TEXT + 8];
    snprintf(draft, sizeof draft, "%s.XXXXXX", place->file);
    if (mkdir(place->folder, S_IRWXU) && errno != EEXIST) return errno;
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) return errno;
    struct publisher own = this_publisher();
    errno = ENOSPC;
    bool written =
        dprintf(file, "%s%c", port_name, 0) > 0 && write(file, &own, sizeof own) == sizeof own;
    int cause = written ? 0 : errno;
    if (close(file) && !cause) cause = errno;
    if (!cause && rename(draft, place->file)) cause = errno;
    if (cause) unlink(draft);
    return cause;
}

int publish_name(const char *service, const char *port_name) {
    if (strlen(port_name) >= SL_MAX_PORT_NAME)
        return FAIL(SL_ERR_PORT, "port_name has %zu characters; the limit is %d", strlen(port_name),
                    SL_MAX_PORT_NAME - 1);
    struct place place;
    int error = find_place(service, &place);
    if (error) return error;
    struct publication *publication =
        allocate(1, sizeof *publication + strlen(service) + 1, "published names");
    if (!publication) return SL_ERR_NO_MEM;
    int cause = write_name(&place, port_name);
    if (cause) {
        free(publication);
        return FAIL(SL_ERR_OTHER, "cannot publish in %s (the setting name_folder): %s",
                    place.folder, strerror(cause));
    }
    memcpy(publication->port_name, port_name, strlen(port_name));
    memcpy(publication->service, service, strlen(service));
    list_append(&publications, &publication->all);
    return SL_SUCCESS;
}

/* Leaves the file alone if the name has since been given to another port. */
static bool withdraw(const char *service, const char *port_name) {
    struct place place;
    char published[SL_MAX_PORT_NAME];
    return !find_place(service, &place) && !read_name(&place, published) &&
           !strcmp(published, port_name) && !unlink(place.file);
}

int unpublish_name(const char *service, const char *port_name) {
    bool was_published = withdraw(service, port_name);
    LIST_FOR_EACH_ITEM (struct publication, own, &publications, all) {
        if (strcmp(own->service, service) != 0 || strcmp(own->port_name, port_name) != 0) continue;
        list_remove(&own->all);
        free(own);
        was_published = true;
    }
    if (was_published) return SL_SUCCESS;
    return FAIL(SL_ERR_SERVICE, "\"%s\" is not published for this port", service);
}

int lookup_name(const char *service, const char **port_name) {
    static char found[SL_MAX_PORT_NAME];
    struct place place;
    int error = find_place(service, &place);
    if (error) return error;
    int cause = read_name(&place, found);
    if (cause)
        return FAIL(SL_ERR_NAME, "\"%s\" is not published in %s (the setting name_folder): %s",
                    service, place.folder, strerror(cause));
    *port_name = found;
    return SL_SUCCESS;
}

void names_close(void) {
    LIST_FOR_EACH_ITEM (struct publication, own, &publications, all) {
        withdraw(own->service, own->port_name);
        free(own);
    }
}
