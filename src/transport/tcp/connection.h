/* What the TCP transport keeps for a peer. */
#pragma once

#include "transport/framing.h"
#include "transport/tcp/contact.h"
#include "transport/tcp/tcp.h"

/* The last frame from a process that closes. Without it, the end of the stream is a failure. */
enum { FRAME_GOODBYE = PACKET_KINDS };

enum { INBOX_BYTES = 128 << 10, STAGE_BYTES = 128 << 10 };

/* What an endpoint's connections share. */
struct tcp_endpoint {
    int number, epoll;
    struct list connections;
    size_t watched; /* Connections that are in epoll. */
    /* The favourite is read at every poll and kept out of epoll, which saves a system call on the
     * way in and a wake-up on the way out (pingpong-tiny). */
    struct connection *favourite, *last_read;
    int streak;
    int64_t next_look;

    struct list unflushed;
    size_t unfinished; /* Packets that are queued. */
    bool gathering;    /* Posts wait for tcp_flush. */

    char inbox[INBOX_BYTES], stage[STAGE_BYTES];
};

struct connection {
    struct link *link;
    struct tcp_endpoint *tcp;
    enum { UNUSED, DIALLING, OPEN, CLOSED } state;
    int socket;
    uint32_t events; /* What epoll watches it for. */
    struct list all;

    /* Writing. */
    struct list queue;
    struct list unflushed; /* Among those to write to at the next poll. */
    bool full;             /* The socket took less than it was given. */
    uint32_t burst;        /* Packets posted in close succession, with none coming back. */
    uint32_t copies;       /* Of packets, made since the queue was last empty. */
    uint32_t corked; /* Packets in the queue, if all are copies that wait for the next post. */
    int64_t last_post;

    /* Reading. */
    struct reassembly in;
    size_t head_bytes;
    char head[FRAME_HEAD_MAX]; /* A frame's start that came without the rest of its header. */

    /* For another job's process. */
    struct {
        struct list all;
        struct contact *contact;
        enum foreign_value value;
        char *loss;
        bool has_new_contact; /* Since it was last dialled. */
        bool refused;         /* At a port, so another contact may still do. */
    } foreign;
};

extern INTERNAL struct list tcp_foreign_peers;
extern INTERNAL const struct transport_host *tcp_host;

void connection_dial(struct connection *connection);

/* Brings epoll into line with the connection's state. */
void connection_watch(struct connection *connection);

/* After the peer's goodbye. */
void connection_close(struct connection *connection);

/* Ends the job, or closes the connection if the job can do without the peer. */
COLD void connection_lost(struct connection *connection, const char *cause);

void connection_free(struct connection *connection);

bool tcp_post(struct link *link, struct packet *packet);

/* Empties the queue if it has only tokens, which may be lost (diagnose/standstill.c). */
bool tcp_drop_tokens(struct connection *connection);

/* Writes what has been gathered. True if anything moved. */
bool tcp_flush(struct tcp_endpoint *tcp);

/* Has the next tcp_flush write the queue, or drop it if the connection is closed. */
void tcp_flush_later(struct connection *connection);

/* True if anything arrived. */
bool tcp_read(struct connection *connection);
