#include "transport/router/graph.h"

/* In n hops a host reaches the degree^n hosts from from * degree^n on. The offset among them,
 * written in base `degree`, spells the way. */
struct way graph_way(struct graph graph, int from, int to) {
    int64_t first = from, reach = 1;
    for (int hops = 0;; hops++) {
        int64_t offset = (to - first + graph.hosts) % graph.hosts;
        if (offset < reach)
            return (struct way){
                hops ? graph_successor(graph, from, (int)(offset * graph.degree / reach)) : from,
                hops};
        first = first * graph.degree % graph.hosts;
        reach *= graph.degree;
    }
}

int graph_diameter(struct graph graph) {
    int hops = 0;
    for (int64_t reach = 1; reach < graph.hosts; reach *= graph.degree) hops++;
    return hops;
}

bool graph_adjacent(struct graph graph, int one, int other) {
    return graph_way(graph, one, other).hops == 1 || graph_way(graph, other, one).hops == 1;
}

int graph_neighbours(struct graph graph) {
    return (int)min_size(2 * (size_t)graph.degree, (size_t)graph.hosts - 1);
}
