/* Tells a program that counts on buffering from a sender that merely outruns its receiver.
 *
 * A sender that has waited a while for credit sends its receiver a query. A rank that waits for one
 * particular other passes the query on. If it reaches a rank that is getting nowhere and waits for
 * the sender, or for nobody in particular, the sender is told to set more sends aside. In a flood
 * the receiver is busy, or waits for a rank that is, so the query dies and sends stay held. */
#pragma once

#include <stdint.h>

void stall_open(void);

/* For wait_state.when_idle, while sends are held. */
int64_t stall_when_idle(void);

/* Does now all that an answer to this rank's queries could make it do. */
void stall_relieve(void);
