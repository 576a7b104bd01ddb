/* What the connector's own files share. All of it is guarded by `connector_mutex`. */
#pragma once

#include "transport/tcp/connector.h"
#include "transport/tcp/handshake.h"

#include <pthread.h>

extern INTERNAL pthread_mutex_t connector_mutex;

/* A process that is being dialled, or is connected. An endpoint connects to it at most once. */
struct connector_peer {
    uint64_t key;
    int endpoint;
    process_id process;
    struct dial *dial; /* While it is dialled. */
    int socket;        /* Once it is connected; until then -1. */
    char *failure;
    struct list all, event;
};

struct connector_peer *connector_find(int endpoint, process_id process);
struct connector_peer *connector_new(int endpoint, process_id process);

/* Ends any dialling, and gives the engine's side a connector_event. */
void connector_announce(struct connector_peer *peer, int socket, char *failure);

/* A socket that the connector waits on. */
struct watched {
    int socket;
    void (*ready)(struct watched *watched);
};

/* With no events, stops watching. */
void connector_watch(struct watched *watched, uint32_t events);
/* Gives the socket, which is then the caller's. The second closes it, if there is one. */
int connector_unwatch(struct watched *watched);
void connector_discard(struct watched *watched);

enum { CONNECTOR_TICK = 50 * MILLISECOND, LONGEST_TICK = 5 * CONNECTOR_TICK };

/* Has the `tick` functions called often, until both answer false. */
void connector_start_ticking(void);

void dial_begin(struct connector_peer *peer, const struct contact *contact);
void dial_end(struct connector_peer *peer);
bool dials_tick(int64_t now);

/* Listens on one port at each of the addresses, and gives the port. */
int listen_on(const struct addresses *addresses, uint16_t *port);

void accept_listen(int listener);
void accept_stop_listening(void);
bool accept_tick(int64_t now);
void accept_close(void);

/* A key stays the same until it is revoked. The first gives NULL if no key has this number, and the
 * third is true if no key is left. */
const uint8_t *keys_find(uint32_t number);
const uint8_t *keys_issue(uint32_t number);
bool keys_revoke(uint32_t number);
void keys_close(void);

/* Closes a connection that has proved nothing, to free a descriptor. False if there is none. */
bool accept_evict(void);

/* Sets a new connection's options. */
void socket_prepare(int socket);

/* Whether the other host has left this one's packets unanswered for too long. */
bool socket_is_cut_off(int socket);

/* The time between two such checks. */
int socket_check_seconds(void);
