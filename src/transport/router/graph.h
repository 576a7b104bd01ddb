/* The routes between hosts: a generalised de Bruijn graph, which suits any number of them. Host h
 * sends to hosts h * degree + k, for each k below the degree, modulo the number of hosts. */
#pragma once

#include "base/compiler.h"

struct graph {
    int hosts, degree;
    int planes; /* It is laid out so many times, each through another rank of every host. */
};

/* With a degree of `hosts` or more, every host sends to every other. */
static inline struct graph graph_of(int hosts, int degree) {
    return (struct graph){hosts, degree < hosts ? degree : hosts, 1};
}

static inline int graph_successor(struct graph graph, int host, int number) {
    return (int)(((int64_t)host * graph.degree + number) % graph.hosts);
}

struct way {
    int next; /* The host to send to; with no hops left, this one. */
    int hops;
};

/* The shortest way, which is one hop shorter from its next host. */
struct way graph_way(struct graph graph, int from, int to);

/* The most hops that any way has. */
int graph_diameter(struct graph graph);

/* Whether either sends to the other. */
bool graph_adjacent(struct graph graph, int one, int other);

/* The most hosts that one is adjacent to. */
int graph_neighbours(struct graph graph);
