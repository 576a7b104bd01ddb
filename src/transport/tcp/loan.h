/* Lends long payloads' pages to the kernel. An ordinary send copies into pages that the kernel has
 * just allocated and cleared, which is most of its cost (pingpong-32K, pingpong-4M).
 *
 * Lent pages must not change until the peer has read them, which it says with a receipt. A packet
 * that should not wait for that is copied first, into pages that are used again and again. */
#pragma once

#include "transport/tcp/connection.h"

#include <sys/uio.h>

bool loan_suits(const struct packet *packet);

/* A packet to write in place of this one, or NULL while too many are out. If `*copied`, the
 * original is done with. Otherwise the loan calls its `sent` when the receipt comes. */
struct packet *loan_make(struct connection *connection, struct packet *original, bool *copied);

bool loans_all_out(void);

static inline bool is_loan(const struct packet *packet) {
    return packet->kind == FRAME_LOAN;
}

/* What remains to be written of a loan. Returns the number of pieces. */
size_t loan_pieces(const struct packet *packet, struct iovec pieces[2]);

/* Writes some of a loan, and sets `*sent` as send would. False if it has to be copied instead. */
bool loan_splice(const struct packet *packet, ssize_t *sent);

/* False if no receipt was asked for. */
bool loans_take_receipt(struct connection *connection);

/* Ends the written loans of a connection that has closed. */
void loans_write_off(struct connection *connection);

/* Whether a packet waits for its receipt. */
bool loans_busy(void);

void loans_close(void);
