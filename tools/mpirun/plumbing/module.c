/* Loads a module from this installation. */
#include "plumbing/module.h"

#include "base/error.h"
#include "base/prefix.h"
#include "plumbing/words.h"

#include <dlfcn.h>
#include <stdlib.h>

const void *module_load(const char *name) {
    char *path = text_format("%s/lib/sluice/%s.so", install_prefix(), name);
    void *library = dlopen(path, RTLD_NOW);
    const void *table = library ? dlsym(library, "module") : NULL;
    if (!table) fatal("%s", dlerror());
    free(path);
    return table;
}
