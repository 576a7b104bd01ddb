/* An LD_AUDIT library that answers every search for an MPI library with Sluice's, ahead of any
 * RPATH. It watches no symbols, so calls are bound as usual. */
#include "audit.h"

#include "redirect.h"

#include <link.h>
#include <linux/limits.h>

/* A copy, since a program may overwrite its first environment. Each path ends in a zero, and an
 * empty one ends the list. */
static char paths[16 * PATH_MAX];

/* glibc gives constructors the arguments of main. */
__attribute__((constructor)) static void read_paths(int count, char **arguments, char **variables) {
    (void)count, (void)arguments;
    for (; *variables; variables++) {
        const char *list = after(*variables, LIBRARIES_VARIABLE "=");
        for (size_t i = 0; list && list[i] && i < sizeof paths - 2; i++)
            if (list[i] != ':') paths[i] = list[i];
    }
}

EXPORT unsigned la_version(unsigned version) {
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): link.h fixes the signature. */
EXPORT char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    (void)cookie;
    for (char *path = paths; flag == LA_SER_ORIG && *path; path++) {
        const char *rest = after(file_name(name), file_name(path));
        if (rest && !*rest) return path;
        while (*path) path++;
    }
    return (char *)name;
}
