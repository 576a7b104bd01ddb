/* Point-to-point messages. Arguments are already checked; SL_PROC_NULL is allowed everywhere.
 * A returned request may be complete already. A `status` may be NULL. */
#pragma once

#include "engine/request.h"
#include "p2p/context.h"

/* A ready send is a standard one. */
enum send_mode { SEND_STANDARD, SEND_SYNCHRONOUS, SEND_BUFFERED };

/* A message that a matched probe has taken. It starts with a struct object. */
struct message;
extern INTERNAL struct object message_no_proc;

/* After engine_open. */
void p2p_open(void);

/* Lifts flow control and waits until no send is held. Call it, then a barrier, then p2p_close,
 * which closes the engine too. */
void p2p_drain(void);
void p2p_close(void);

/* Whether a posted receive names the peer, or a send is held for it. */
bool p2p_awaits(const struct peer *peer);

/* As peer_forget, with what flow control keeps for the peer. */
void p2p_forget(struct peer *peer);

int p2p_send(const struct buffer *data, int dest, int tag, struct context *context,
             enum send_mode mode);
int p2p_isend(const struct buffer *data, int dest, int tag, struct context *context,
              enum send_mode mode, struct request **request);

int p2p_recv(const struct buffer *room, int source, int tag, struct context *context,
             struct status *status);
int p2p_irecv(const struct buffer *room, int source, int tag, struct context *context,
              struct request **request);

/* A receiver's mode does not matter. */
enum side { RECEIVER, SENDER };
int p2p_persistent_init(enum side side, const struct buffer *buffer, int rank, int tag,
                        struct context *context, enum send_mode mode, struct request **request);

int p2p_sendrecv(const struct buffer *data, int dest, int send_tag, const struct buffer *room,
                 int source, int recv_tag, struct context *context, struct status *status);
int p2p_isendrecv(const struct buffer *data, int dest, int send_tag, const struct buffer *room,
                  int source, int recv_tag, struct context *context, struct request **request);
int p2p_sendrecv_replace(const struct buffer *data, int dest, int send_tag, int source,
                         int recv_tag, struct context *context, struct status *status);
int p2p_isendrecv_replace(const struct buffer *data, int dest, int send_tag, int source,
                          int recv_tag, struct context *context, struct request **request);

/* The plain receive within a started request that receives. */
struct request *p2p_receiving_part(struct request *request);

/* The status and the message are written only if one is found. */
int p2p_probe(int source, int tag, struct context *context, struct status *status);
int p2p_iprobe(int source, int tag, struct context *context, int *found, struct status *status);
int p2p_mprobe(int source, int tag, struct context *context, struct message **result,
               struct status *status);
int p2p_improbe(int source, int tag, struct context *context, int *found, struct message **result,
                struct status *status);

/* These use the message up. */
int p2p_mrecv(const struct buffer *room, struct message *message, struct status *status);
int p2p_imrecv(const struct buffer *room, struct message *message, struct request **request);

/* Whose error handler applies to the message, or NULL. */
struct object *message_owner(const struct message *message);
