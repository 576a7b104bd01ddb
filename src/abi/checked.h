/* The part of the checker that reads arrays of request handles. */
#pragma once

#include "abi/wrapper.h"

/* Before a wait or test. The second frees `*before`, and returns `error` or a mistake's class. */
int check_waiting(struct checked *checked, int count, const MPI_Request *handles,
                  struct request ***before);
int check_waited(int error, int count, const MPI_Request *handles, struct request **before,
                 bool may_wait);

void check_each(void (*check)(struct request *), int count, const MPI_Request *handles);
