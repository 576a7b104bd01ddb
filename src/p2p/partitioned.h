/* Partitioned communication. A round's data goes as one message, once every partition is ready. */
#pragma once

#include "engine/request.h"
#include "p2p/context.h"

/* The buffer is all the partitions together. */
int psend_init(const struct buffer *data, int partitions, int dest, int tag,
               struct context *context, struct request **request);
int precv_init(const struct buffer *room, int partitions, int source, int tag,
               struct context *context, struct request **request);

int pready(int partition, struct request *request);
int pready_range(int low, int high, struct request *request);
int pready_list(int length, const int *partitions, struct request *request);

/* The request may be NULL. */
int parrived(struct request *request, int partition, int *arrived);
