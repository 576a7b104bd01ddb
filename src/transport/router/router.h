/* The router: a transport that bounds connections by relaying through other transports' links.
 *
 * Each host's first rank is its gateway, and only gateways connect across hosts, each to its
 * neighbours in graph.h. A packet is cut into fragments, which go to the sender's gateway, along
 * the graph, and from the last gateway to the receiver. Routes are fixed, so order is kept. */
#pragma once

#include "transport/survey.h"
#include "transport/transport.h"

/* Open it after the other networks, and ask it first to attach. It has no `poll`: fragments move
 * in the handlers that the others call. Once it has begun closing, it is busy while other ranks may
 * need it. */
extern const struct transport router_transport;

/* Before directory_publish. Hosts' limits may differ, so the first host decides for all. */
void router_propose(bool fits);
