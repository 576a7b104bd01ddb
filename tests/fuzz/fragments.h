/* What the targets for networks' fragments share. */
#pragma once

#include "fuzz/fuzz.h"
#include "transport/transport.h"

extern struct link fuzz_links[];
extern const struct transport_host fuzz_host;

/* Makes this process rank 0 of a fresh job. */
void fuzz_start_job(void);

/* True if a packet came of the messages, and no peer failed. */
bool fuzz_each_message(const char *input, size_t bytes, void (*take)(void *message, size_t bytes));

/* Adds a message with this head and one part of a packet, or for part -1, none. */
enum { FUZZ_PARTS = 3 };
void fuzz_add_message(struct bytes *sample, const void *head, size_t head_bytes, int part);
