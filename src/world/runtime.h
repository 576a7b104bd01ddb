/* The running library, which the world model and sessions share. */
#pragma once

#include "base/compiler.h"

struct session;

/* Starts the library unless it is running, and counts one more user. Once a session has used it,
 * it stays up until the process exits, since another session may follow. */
int runtime_acquire(int thread_level, bool for_session);
/* NULL stands for the world model. */
void runtime_release(const struct session *session);

/* What the predefined communicators start with. It also takes errors while there are none. */
struct errhandler *runtime_initial_errhandler(void);
const char *runtime_initial_errhandler_name(void);

/* The highest level that any user has asked for. */
int runtime_thread_level(void);

/* The standard's name for a thread level, or NULL if it is none. */
const char *thread_level_name(int level);
