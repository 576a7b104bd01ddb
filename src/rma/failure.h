/* A window fails as a whole once a member has died, since that may have held a lock or left an
 * update half done. Its ranks then start nothing more, and ignore what arrives. */
#pragma once

#include "rma/window.h"

/* Once the window has its communicator. */
void window_watch_for_deaths(struct window *window);

void window_fail(struct window *window);

/* Passes on a collective's error, and fails the window if that is a death. */
int window_fail_on(struct window *window, int error);

/* Waits until no other rank will touch the failed window again. */
void window_await_silence(struct window *window);
