/* Zero-copy sends: vmsplice gives the kernel a long payload's own pages. An ordinary send copies
 * into pages that the kernel has just allocated and cleared, which is most of its cost
 * (pingpong-32K, pingpong-4M).
 *
 * Those pages must not change until the peer has read them, which it says with a receipt. A packet
 * that should not wait for that is copied first, into pages that are used again and again. */
#pragma once

#include "transport/tcp/connection.h"

#include <sys/uio.h>

bool zero_copy_suits(const struct packet *packet);

/* A packet to write in place of this one, or NULL while too many are out. If `*copied`, the
 * original is done with. Otherwise its `sent` is called when the receipt comes. */
struct packet *zero_copy_make(struct connection *connection, struct packet *original, bool *copied);

bool zero_copy_all_out(const struct tcp_endpoint *tcp);

static inline bool is_zero_copy(const struct packet *packet) {
    return packet->kind == FRAME_ZERO_COPY;
}

/* What remains to be written of one. Returns the number of pieces. */
size_t zero_copy_pieces(const struct packet *packet, struct iovec pieces[2]);

/* Writes some of one, and sets `*sent` as send would. False if it has to be copied instead. */
bool zero_copy_splice(const struct packet *packet, ssize_t *sent);

/* Ends the written sends that a receipt covers. False if none was asked for. */
bool zero_copy_take_receipt(struct connection *connection);

void zero_copy_close(struct tcp_endpoint *tcp);
