/* The branches beneath mpirun or an agent: its own host's keeper, and the agents that it starts. */
#pragma once

#include "boot/boot.h"
#include "messages.h"
#include "plumbing/channel.h"
#include "subtree.h"

/* An agent's first bytes. */
#define AGENT_MARKER "\377sluice-agent\377"

/* Hears each REPORT_ message, from a node of the subtree. Returns whether it made sense. */
typedef bool tree_listener(const struct header *header, struct reader *body);

/* Makes the first node of the coming subtree this host. Call it before loop_open. */
void tree_fork_keeper(void);

/* The subtree and the secret must outlive the tree. */
void tree_open(const struct subtree *given_subtree, const uint8_t *given_secret,
               tree_listener *hear);

/* To the keeper of header.node, or of EVERY_NODE. */
void tree_send(struct header header, const void *body, size_t bytes);

/* Hangs up on every branch, which ends all that runs there, and calls back when they have gone. */
void tree_close(void (*closed)(void));
