/* The point-to-point calls that need more than translation. */
#pragma once

#include "abi/handles.h"
#include "p2p/p2p.h"

int abi_mrecv(const struct buffer *room, struct message *message, struct status *status);
int abi_imrecv(const struct buffer *room, struct message *message, struct request **request);

int abi_partitioned_init(enum side side, const void *base, int partitions, int64_t count,
                         struct datatype *type, int rank, int tag, struct context *context,
                         struct request **request);

int abi_attach_buffer(struct bsend_buffer **slot, void *base, int64_t size);
int abi_detach_buffer(struct bsend_buffer **slot, void **base, int64_t *size);
