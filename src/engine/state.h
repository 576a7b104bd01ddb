/* What the engine's own files share. */
#pragma once

#include "engine/engine.h"
#include "engine/peer.h"
#include "transport/transports.h"

#include <stdatomic.h>

struct engine {
    atomic_uint polls; /* By the program's threads; the helper watches it stand still. */
    bool stirred;      /* Something happened that a thread asleep in a wait may care about. */
};

extern INTERNAL struct engine engine;

void peers_close(void);

/* Lets the program's other threads in, and takes the lock back as deep as it was. */
int lock_suspend(void);
void lock_resume(int depth);

/* The helper thread's way in, which fails if the program is inside. */
void lock_prepare_for_helper(void);
bool lock_enter_as_helper(void);
void lock_leave_as_helper(void);
bool lock_wanted_by_program(void);

/* Around a sleep of the program's inside the library, when the helper has nothing to watch for. */
void helper_program_sleeps(void);
void helper_program_wakes(void);

/* Arms the doorbell, and has it rung for traffic on the networks too. */
uint32_t watch_arm(void);
/* Call just before a sleep. Shortens its limit to what the networks can bear. */
int64_t watch_limit_sleep(int64_t limit);
int watch_open(void);
void watch_close(void);

struct follower;
void wait_rouse(struct follower *follower);
