/* The names that programs give to objects. */
#pragma once

/* Replaces an allocated name, or NULL, with a copy of `name`: cut to SL_MAX_OBJECT_NAME - 1
 * characters, and without trailing spaces. */
int name_set(char **slot, const char *name);
