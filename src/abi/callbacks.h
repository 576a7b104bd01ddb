/* Reduction operations, error handlers and generalised requests: calling the program in its own
 * terms. */
#pragma once

#include "abi/handles.h"

int abi_op_create(callback *function, int commutative, struct op **op, bool large);
int abi_create_errhandler(enum object_kind target, callback *function, struct errhandler **handler);
int abi_grequest_start(callback *query, callback *release, callback *cancel, void *extra_state,
                       struct request **request);
