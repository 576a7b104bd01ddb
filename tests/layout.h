/* Gives a job whose rank and size are set its hosts, as a launcher would. */
#pragma once

#include "boot/method.h"

static inline int set_layout(int host_count, const char *const *names, const int *host_of_rank) {
    struct bytes layout = {0};
    put_int(&layout, host_count);
    for (int host = 0; host < host_count; host++) put_text(&layout, names[host]);
    for (int rank = 0; host_count > 1 && rank < job.size; rank++)
        put_int(&layout, host_of_rank[rank]);
    int error = boot_read_layout(&(struct reader){layout.data, layout.length, false});
    bytes_free(&layout);
    return error;
}
