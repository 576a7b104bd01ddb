/* Sends that wait for credit. They stay with their sender, in order, and leave either when credit
 * comes or when the receiver asks for one of them (fetch.h). */
#pragma once

#include "p2p/flow.h"
#include "p2p/send.h"

void held_open(void);
void held_close(struct flow *flow);

void held_add(struct send *send);
void held_cancel(struct send *send);
void held_credit_arrived(struct peer *peer);

/* Fails those for a peer that has died. */
void held_lose(struct flow *flow);

enum overflow_pace {
    OVERFLOW_DOUBLING, /* As much again as has been set aside. */
    OVERFLOW_SLOW,     /* 4 MiB a second, however often it is asked. */
};

/* Lets more short sends complete by being copied aside, as far as overflow.h allows. */
void held_set_aside(struct flow *flow, enum overflow_pace pace);

/* Waits until none is held, and sets no more aside. */
void held_drain(void);
