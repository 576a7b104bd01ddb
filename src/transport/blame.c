#include "transport/blame.h"

#include "base/error.h"
#include "boot/boot.h"

#include <stdio.h>

const char *process_describe(process_id process, const char *host, char text[PROCESS_TEXT]) {
    int rank = process_rank(process);
    if (!process_is_foreign(process))
        snprintf(text, PROCESS_TEXT, "rank %d on %s", rank, boot_host_name(boot_host_of(rank)));
    else
        snprintf(text, PROCESS_TEXT, "rank %d of another job%s%s", rank, *host ? " on " : "", host);
    return text;
}

void protocol_violated(const struct link *from, const char *what) {
    char name[PROCESS_TEXT];
    fatal("%s sent %s; check that all ranks use the same version of Sluice",
          process_describe(from->process, "", name), what);
}
