/* Reduction operations, error handlers and generalised requests: calling the program in its own
 * terms. */
#pragma once

#include "abi/handles.h"

op_trampoline abi_call_operation;
errhandler_trampoline abi_call_handler;

int abi_grequest_start(callback *query, callback *release, callback *cancel, void *extra_state,
                       struct request **request);
