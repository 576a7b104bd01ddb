/* Waiting for and testing requests, working directly on the program's arrays of handles. */
#pragma once

#include "abi/handles.h"

int abi_wait(MPI_Request *handle, MPI_Status *status);
int abi_waitall(int count, MPI_Request *handles, MPI_Status *statuses);
int abi_waitany(int count, MPI_Request *handles, int *index, MPI_Status *status);
int abi_waitsome(int count, MPI_Request *handles, int *done, int *indexes, MPI_Status *statuses);

int abi_test(MPI_Request *handle, int *flag, MPI_Status *status);
int abi_testall(int count, MPI_Request *handles, int *flag, MPI_Status *statuses);
int abi_testany(int count, MPI_Request *handles, int *index, int *flag, MPI_Status *status);
int abi_testsome(int count, MPI_Request *handles, int *done, int *indexes, MPI_Status *statuses);

/* Like the tests, but the requests stay as they are. */
int abi_get_status(MPI_Request handle, int *flag, MPI_Status *status);
int abi_get_status_all(int count, const MPI_Request *handles, int *flag, MPI_Status *statuses);
int abi_get_status_any(int count, const MPI_Request *handles, int *index, int *flag,
                       MPI_Status *status);
int abi_get_status_some(int count, const MPI_Request *handles, int *done, int *indexes,
                        MPI_Status *statuses);

int abi_startall(int count, const MPI_Request *handles);
int abi_request_free(struct request *request);
