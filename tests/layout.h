/* Gives a job whose rank and size are set its hosts, as a launcher would. */
#pragma once

#include "boot/method.h"

static inline int set_layout(int host_count, const char *const *names, const int *host_of_rank) {
    static struct bytes layout;
    struct bytes texts = {0};
    for (int host = 0; host < host_count; host++) put_text(&texts, names[host]);
    layout.length = 0;
    boot_write_layout(&layout, job.size, host_of_rank, host_count, reader_of(&texts));
    bytes_free(&texts);
    return boot_read_layout(reader_of(&layout));
}
