/* An LD_AUDIT library that answers every search for an MPI library with Sluice's, ahead of any
 * RPATH. It watches no symbols, so calls are bound as usual. */
#include "audit.h"

#include "redirect.h"

#include <link.h>
#include <linux/limits.h>
#include <stdbool.h>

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

static bool equal(const char *text, const char *other) {
    const char *rest = after(text, other);
    return rest && !*rest;
}

/* Cray's MPICH names its libraries for each compiler and version, as in libmpi_gnu_123.so.12, and
 * Intel's once had libmpi_mt.so.12. */
static const char *usual_name(const char *name) {
    const char *version = name;
    while (*version && *version != '.') version++;
    if (!equal(version, ".so.12")) return name;
    if (after(name, "libmpifort_")) return "libmpifort.so.12";
    return after(name, "libmpi_") ? "libmpi.so.12" : name;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): link.h fixes the signature. */
EXPORT char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    (void)cookie;
    const char *wanted = usual_name(file_name(name));
    for (char *path = paths; flag == LA_SER_ORIG && *path; path++) {
        if (equal(wanted, file_name(path))) return path;
        while (*path) path++;
    }
    return (char *)name;
}
