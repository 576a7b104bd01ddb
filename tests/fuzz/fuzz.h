/* A fuzz target gives any bytes to one parser, and checks what it accepts. */
#pragma once

#include "base/bytes.h"

#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))

struct target {
    const char *name;
    /* A zero byte follows the input. Returns whether the parser took it. */
    bool (*run)(const char *input, size_t bytes);
    /* One or the other gives an input that it must take. */
    const char *sample;
    void (*write_sample)(struct bytes *sample);
};

extern const struct target host_file, rank_file, host_list, settings_file, device_file, queue_list,
    port_name, pmi_answers, launcher_message, datatype_description, tcp_stream, p2p_packets;

_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* The path of a file that holds the bytes, until the next call. */
const char *fuzz_file(const char *input, size_t bytes);
