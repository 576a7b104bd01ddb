/* Takes a snapshot by reading a rank's memory, from inside it or from outside. A rank that runs
 * meanwhile may change what is being read, so no pointer is trusted and every walk is bounded. */
#pragma once

#include "diagnose/debug_record.h"
#include "diagnose/snapshot.h"

/* Differs between builds whose structures cannot read each other's. */
uint32_t observe_layout(void);

/* As a pid: this process is the rank. */
enum { OBSERVE_SELF = -1 };

/* These leave zeroes and answer false on failure. */
bool observe_bytes(pid_t pid, void *to, const void *from, size_t bytes);
void observe_name(pid_t pid, char *to, const char *from, size_t room);

#define OBSERVE(pid, variable, from) observe_bytes(pid, &(variable), from, sizeof(variable))

/* Fills in all but the frames, with at most `limit` items of each queue. False if the rank's memory
 * cannot be read. */
bool observe_rank(pid_t pid, const struct rank_entry *entry, size_t limit,
                  struct snapshot *snapshot);

/* Copies the Python frames of the wait that the rank is in, if it has noted them. Returns their
 * thread, or 0. */
pid_t observe_python(pid_t pid, const struct roots *roots, char traceback[PYTHON_STACK_BYTES]);

/* Whether a thread of the rank is in an MPI call. False if its lock cannot be read. */
bool observe_is_inside(pid_t pid, const struct roots *roots, bool *inside);
