#include "io/lustre.h"

#include "base/compiler.h"
#include "io/mount.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

/* The start of the attribute, as Lustre's struct lov_user_md. The third version only adds a pool.
 */
struct layout_attribute {
    uint32_t magic, pattern;
    uint64_t object[2];
    uint32_t stripe_bytes;
    uint16_t stripe_count, first_device;
};

enum { LAYOUT_V1 = 0x0bd10bd0, LAYOUT_V3 = 0x0bd30bd0, PLAIN_STRIPES = 1, STRIPE_GRAIN = 64 << 10 };

static const char ATTRIBUTE[] = "lustre.lov";

/* Opening a file for writing would give it the default layout, for good. */
bool lustre_create(const char *path, mode_t permissions, struct striping striping) {
    char folder[PATH_MAX];
    struct statfs mount;
    snprintf(folder, sizeof folder, "%s", path);
    if ((~permissions & (S_IRUSR | S_IWUSR)) || statfs(dirname(folder), &mount) ||
        mount.f_type != LUSTRE_MAGIC || mknod(path, S_IFREG | permissions, 0))
        return false;
    struct layout_attribute layout = {.magic = LAYOUT_V1,
                                      .pattern = PLAIN_STRIPES,
                                      .stripe_bytes =
                                          (uint32_t)round_up((size_t)striping.unit, STRIPE_GRAIN),
                                      .stripe_count = (uint16_t)striping.factor,
                                      .first_device = (uint16_t)striping.first_device};
    setxattr(path, ATTRIBUTE, &layout, sizeof layout, 0); /* Like any hint, it may be refused. */
    return true;
}

void lustre_read_striping(int descriptor, struct striping *striping) {
    struct layout_attribute *layout = malloc(XATTR_SIZE_MAX);
    if (layout &&
        fgetxattr(descriptor, ATTRIBUTE, layout, XATTR_SIZE_MAX) >= (ssize_t)sizeof *layout &&
        (layout->magic == LAYOUT_V1 || layout->magic == LAYOUT_V3)) {
        striping->unit = layout->stripe_bytes;
        striping->factor = layout->stripe_count;
    }
    free(layout);
}
