/* Sets the variables that steer the dynamic loader. */
#include "loader/redirect.h"

#include "base/bytes.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/prefix.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void append_text(struct bytes *bytes, const char *text) {
    bytes_append(bytes, text, strlen(text));
}

static void set_and_free(const char *variable, struct bytes *value) {
    bytes_append(value, "", 1);
    environment_set(variable, value->data, true);
    bytes_free(value);
}

/* Puts an item at the head of a list, unless it is there already. */
static void put_first(const char *variable, const char *separator, const char *item) {
    const char *old = getenv(variable);
    if (old && strcspn(old, separator) == strlen(item) && !strncmp(old, item, strlen(item))) return;
    struct bytes list = {0};
    append_text(&list, item);
    if (old && *old) {
        append_text(&list, separator);
        append_text(&list, old);
    }
    set_and_free(variable, &list);
}

int redirect_to_sluice(void) {
    const char *prefix = install_prefix();
    if (!prefix) return FAIL(SL_ERR_OTHER, "cannot find where Sluice is installed");
    char folder[PATH_MAX + sizeof "/lib"], item[sizeof folder + 64];
    snprintf(folder, sizeof folder, "%s/lib", prefix);
    if (strpbrk(folder, ":;"))
        return FAIL(SL_ERR_OTHER,
                    "the loader cannot search %s, which has a colon or semicolon in "
                    "its name; move the installation",
                    folder);
    DIR *listing = opendir(folder);
    if (!listing) return FAIL(SL_ERR_OTHER, "cannot read %s: %s", folder, strerror(errno));
    struct bytes libraries = {0};
    for (const struct dirent *entry; (entry = readdir(listing));) {
        /* A name with no version, such as libmpi.so, does not say which interface is wanted. */
        if (fnmatch("libmpi*.so.*", entry->d_name, 0)) continue;
        append_text(&libraries, folder);
        append_text(&libraries, "/");
        append_text(&libraries, entry->d_name);
        append_text(&libraries, ":");
    }
    closedir(listing);
    set_and_free(LIBRARIES_VARIABLE, &libraries);
    put_first("LD_LIBRARY_PATH", ":", folder);
    snprintf(item, sizeof item, "%s/sluice/audit.so", folder);
    put_first("LD_AUDIT", ":", item);
    /* Valgrind splits this variable at spaces, and has no quoting. */
    snprintf(item, sizeof item, "--suppressions=%s/sluice/valgrind.supp", folder);
    if (!strpbrk(item, " \t\n")) put_first("VALGRIND_OPTS", " ", item);
    return SL_SUCCESS;
}
