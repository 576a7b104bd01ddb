/* The calling thread's stack, by the unwind tables that every module has. None of this allocates,
 * if the snapshot has room, so a signal handler may call it. */
#pragma once

#include "diagnose/snapshot.h"

/* With `interrupted`, it starts at the instruction that a signal has interrupted. */
void own_stack_add(struct snapshot *snapshot, bool interrupted);

bool own_stack_may_be_python(void);

/* Writes the thread's Python frames as the interpreter prints them. False if it has none. */
bool own_stack_in_python(char text[PYTHON_STACK_BYTES]);
