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
    /* Optional: tries inputs that it must refuse. */
    void (*try_refusals)(void);
};

extern const struct target host_file, rank_file, host_list, settings_file, device_file, queue_list,
    port_name, pmi_answers, launcher_message, datatype_description, tcp_stream, router_packets,
    verbs_fragments, network_datagrams, p2p_packets;

extern const struct target rma_packets;

_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* The path of a file that holds the bytes, until the next call. */
const char *fuzz_file(const char *input, size_t bytes);

/* Runs in a child that is a rank, whose context has one foreign peer. False if the job was ended
 * with a message. */
struct context;
bool fuzz_in_rank(void (*run)(const char *input, size_t bytes, struct context *context),
                  const char *input, size_t bytes);
