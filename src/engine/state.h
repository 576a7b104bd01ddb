/* What the engine's own files share. */
#pragma once

#include "engine/engine.h"
#include "engine/peer.h"
#include "transport/transports.h"

bool engine_poll_one(struct endpoint *endpoint);

/* Polls these endpoints' transports and tasks, as bits. The caller holds all locks. */
bool engine_poll_each(unsigned bits);

/* Whether a thread waits on the endpoint, or has used it since the last call. */
bool engine_is_attended(struct endpoint *endpoint);

void introduction_send(struct link *link, const void *address, size_t bytes);
packet_handler introduction_arrived;

/* Lets the program's other threads in, and takes the same locks back as deep as they were. */
int lock_suspend(void);
void lock_resume(int depth);

/* Trade what is held for one endpoint's lock. The second does nothing if it has that among others,
 * and fails if it would have to wait. */
void lock_narrow(const struct endpoint *endpoint);
bool lock_try_instead(const struct endpoint *endpoint);

void lock_add_endpoint(const struct endpoint *endpoint);

/* The helper thread's way to all locks, which fails if the program is inside. */
void lock_prepare_for_helper(void);
bool lock_enter_as_helper(void);
void lock_leave_as_helper(void);
bool lock_wanted_by_program(void);

/* Around a sleep of the program's that a packet for these endpoints would end. */
void helper_program_sleeps(unsigned bits);
void helper_program_wakes(unsigned bits);

/* As doorbell_arm, and has them rung for traffic on the networks too. */
uint32_t watch_arm(int own, unsigned bits);
/* Call just before a sleep. Shortens its limit to what the networks can bear. */
int64_t watch_limit_sleep(unsigned bits, int64_t limit);
int watch_open(void);
void watch_close(void);
