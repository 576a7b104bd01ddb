#include "abi/clash.h"

#include "base/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

/* Beside the other code that runs at loading, which spares every rank a page fault (start/64). */
#define AT_LOAD __attribute__((section(".text.startup")))

static const struct interface {
    char option[9], name[17];
} standard = {"standard", "the standard ABI"}, openmpi = {"openmpi", "Open MPI's ABI"},
  mpich = {"mpich", "MPICH's ABI"};

/* The first two files that were linked against different interfaces. An MPI that was only opened,
 * as mpi4py does to probe it, is nobody's. */
struct search {
    bool callers_only; /* Reads more pages, to pass over a file that is linked but calls nothing. */
    int count;
    struct side {
        const char *file, *library;
        const struct interface *interface;
    } sides[2];
};

/* NULL unless the file is an MPI's own library. */
AT_LOAD static const struct interface *interface_of(const char *path) {
    const char *name = basename(path), *version = strchr(name, '.');
    if (!version || strncmp(name, "libmpi", strlen("libmpi"))) return NULL;
    if (!strcmp(version, ".so.40")) return &openmpi;
    if (!strcmp(version, ".so.12")) return &mpich;
    return strcmp(name, "libmpi_abi.so.1") && strcmp(name, "libmpi_fortran.so.1") ? NULL
                                                                                  : &standard;
}

AT_LOAD static uintptr_t value_of(const ElfW(Dyn) * entry, ElfW(Sxword) tag) {
    while (entry->d_tag && entry->d_tag != tag) entry++;
    return entry->d_un.d_val;
}

static bool names_a_call(const char *strings, size_t bytes) {
    return memmem(strings, bytes, "MPI_", 4) || memmem(strings, bytes, "\0mpi_", 5);
}

AT_LOAD static int search_file(struct dl_phdr_info *file, size_t size, void *state) {
    (void)size;
    struct search *search = state;
    const ElfW(Dyn) *dynamic = NULL;
    for (int i = 0; i < file->dlpi_phnum; i++)
        if (file->dlpi_phdr[i].p_type == PT_DYNAMIC)
            dynamic = (void *)(file->dlpi_addr + file->dlpi_phdr[i].p_vaddr);
    if (!dynamic || interface_of(file->dlpi_name)) return 0;
    /* The loader has made it an address, unless the section is read-only. */
    uintptr_t table = value_of(dynamic, DT_STRTAB);
    const char *strings = (char *)(table < file->dlpi_addr ? file->dlpi_addr + table : table);
    const char *name = *file->dlpi_name ? file->dlpi_name : program_invocation_name;
    for (const ElfW(Dyn) *entry = dynamic; entry->d_tag && search->count < 2; entry++) {
        if (entry->d_tag != DT_NEEDED) continue;
        const char *library = strings + entry->d_un.d_val;
        const struct interface *interface = interface_of(library);
        if (interface && interface != search->sides[0].interface &&
            (!search->callers_only || names_a_call(strings, value_of(dynamic, DT_STRSZ))))
            search->sides[search->count++] = (struct side){name, library, interface};
    }
    return search->count == 2;
}

bool clash_report(void) {
    struct search search = {.callers_only = true};
    if (!dl_iterate_phdr(search_file, &search)) return false;
    const struct side *first = &search.sides[0], *second = &search.sides[1];
    warn_user("two MPIs in one process: %s wants %s (%s), but %s wants %s (%s); "
              "rebuild the first with the wrappers' option --abi=%s, or the second with --abi=%s. "
              "If one of them never calls MPI, set SLUICE_ABI_CHECK=0",
              first->file, first->interface->name, first->library, second->file,
              second->interface->name, second->library, second->interface->option,
              first->interface->option);
    return true;
}

/* Not in MPI_Init, which may be the other MPI's, or past. The first search reads only what the
 * loader has just read. Two that are opened apart, as Python's modules are, do not clash. */
AT_LOAD __attribute__((constructor)) static void stop_clash(void) {
    if (!dl_iterate_phdr(search_file, &(struct search){0})) return;
    const char *check = getenv("SLUICE_ABI_CHECK");
    if (check && !strcmp(check, "0")) return;
    bool apart = dlsym(RTLD_DEFAULT, "PMPI_Init") == PMPI_Init && !dlsym(RTLD_NEXT, "PMPI_Init");
    if (!apart && clash_report()) _Exit(EXIT_FAILURE);
}
