/* The greeter is a thread that makes and accepts connections, and watches that their hosts still
 * answer. So none of that waits for a program that computes, and strangers never reach a poll.
 * It hands each proven connection to the engine's side, which calls these under its lock. */
#pragma once

#include "base/clock.h"
#include "transport/tcp/card.h"

#include <stdatomic.h>

/* Gives a descriptor that is readable while there is news. */
int greeter_start(int *news_descriptor);

/* Closes every socket, also those handed over. */
void greeter_stop(void);

/* The greeter owns the socket from now on. */
void greeter_listen(int listener);
void greeter_stop_listening(void);

/* Lets in other jobs' processes that know the key with this number, which stays the same until it
 * is revoked. The second is true if no key is left. */
void greeter_issue_key(uint32_t number, uint8_t key[CARD_KEY_BYTES]);
bool greeter_revoke_key(uint32_t number);

/* News of the process will follow, unless it has come already. */
void greeter_dial(const struct card *card);

/* Closes the connection to a process, or stops dialling it. */
void greeter_hang_up(process_id process);

struct news {
    process_id process;
    int socket;    /* Or -1, if the process cannot be reached. */
    char *failure; /* In that case, what was tried. The taker frees it. */
};

extern INTERNAL atomic_bool greeter_has_news;

/* False if there is none. */
bool greeter_take_news(struct news *news);
