/* Buffers of more than 2^31 bytes. They are mapped over and over onto a little memory, but for
 * their last stretch, so a wrong length or offset shows there. */
#pragma once

#include "mpi/check.h"

#include <sys/mman.h>
#include <unistd.h>

enum { STRETCH = 1 << 20, STRETCHES = 2049 };
static const size_t BYTES = (size_t)STRETCH * STRETCHES;

static unsigned char *huge_buffer(int body, int end) {
    int file = memfd_create("stretch", 0);
    CHECK(file >= 0 && ftruncate(file, STRETCH) == 0);
    unsigned char *buffer = mmap(NULL, BYTES, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(buffer != MAP_FAILED);
    for (size_t at = 0; at < BYTES - STRETCH; at += STRETCH)
        CHECK(mmap(buffer + at, STRETCH, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0) != MAP_FAILED);
    close(file);
    memset(buffer, body, STRETCH);
    memset(buffer + BYTES - STRETCH, end, STRETCH);
    return buffer;
}

static void check_ends(const unsigned char *buffer, int body, int end) {
    for (size_t at = 0; at < STRETCH; at++) {
        CHECK_EQUAL(buffer[at], body);
        CHECK_EQUAL(buffer[BYTES - STRETCH + at], end);
    }
}
