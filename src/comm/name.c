#include "comm/name.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

int name_set(char **slot, const char *name) {
    size_t length = strnlen(name, SL_MAX_OBJECT_NAME - 1);
    while (length && name[length - 1] == ' ') length--;
    char *copy = strndup(name, length);
    if (!copy) return FAIL(SL_ERR_NO_MEM, "out of memory for a name");
    free(*slot);
    *slot = copy;
    return SL_SUCCESS;
}
