/* Reading a file of settings. */
#include "base/ini.h"
#include "base/settings/internal.h"

static int take_pair(void *precedence, const struct ini_pair *pair) {
    return settings_offer(pair->name, pair->value, pair->source, *(const int *)precedence);
}

int settings_read_file(const char *path, int precedence) {
    return ini_read(path, take_pair, &precedence);
}
