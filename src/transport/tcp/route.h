/* What the greeter's own files share. All of it is guarded by the greeter's mutex. */
#pragma once

#include "transport/tcp/greeter.h"
#include "transport/tcp/handshake.h"

/* A process that is being dialled, or is connected. There is at most one connection to each. */
struct route {
    process_id process;
    struct dial *dial; /* While it is dialled. */
    int socket;        /* Once it is connected; until then -1. */
    char *failure;
    struct list all, news;
};

struct route *route_find(process_id process);
struct route *route_new(process_id process);

/* Each ends any dialling, and tells the engine's side. */
void route_connected(struct route *route, int socket);
void route_failed(struct route *route, char *failure);

/* A socket that the greeter waits on. */
struct watched {
    int socket;
    void (*ready)(struct watched *watched);
};

/* With no events, stops watching. */
void greeter_watch(struct watched *watched, uint32_t events);
void greeter_discard(struct watched *watched);

enum { GREETER_TICK = 50 * MILLISECOND, LONGEST_TICK = 5 * GREETER_TICK };

/* Has the `tick` functions called often, until both answer false. */
void greeter_start_ticking(void);

void dial_begin(struct route *route, const struct card *card);
void dial_end(struct route *route);
bool dials_tick(int64_t now);

void callers_listen(int listener);
void callers_stop_listening(void);
bool callers_tick(int64_t now);
void callers_close(void);

/* As the greeter's functions. The first gives NULL if no key has this number. */
const uint8_t *keys_find(uint32_t number);
const uint8_t *keys_issue(uint32_t number);
bool keys_revoke(uint32_t number);
void keys_close(void);

/* Closes a connection that has proved nothing, to free a descriptor. False if there is none. */
bool callers_evict(void);

/* Sets a new connection's options. */
void socket_prepare(int socket);

/* Whether the other host has left this one's packets unanswered for too long. */
bool socket_is_cut_off(int socket);

/* The time between two such checks. */
int socket_check_seconds(void);
