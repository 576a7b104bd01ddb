/* The router's graph, for every small number of hosts and several degrees. */
#include "transport/router/graph.h"
#include "unit/unit.h"

enum { MOST_HOSTS = 70 };

static void check_graph(struct graph graph) {
    int senders[MOST_HOSTS] = {0};
    for (int from = 0; from < graph.hosts; from++) {
        int neighbours = 0;
        for (int number = 0; number < graph.degree; number++)
            senders[graph_successor(graph, from, number)]++;
        for (int to = 0; to < graph.hosts; to++) {
            struct way way = graph_way(graph, from, to);
            assert_in_range(way.hops, from != to, from == to ? 0 : graph_diameter(graph));
            neighbours += graph_adjacent(graph, from, to);
            if (from == to) continue;
            assert_true(graph_adjacent(graph, from, way.next));
            assert_int_equal(graph_way(graph, way.next, to).hops, way.hops - 1);
        }
        assert_in_range(neighbours, 1, graph_neighbours(graph));
    }
    for (int host = 0; host < graph.hosts; host++) assert_int_equal(senders[host], graph.degree);
}

TEST(every_hop_gets_nearer_over_few_connections) {
    for (int hosts = 2; hosts <= MOST_HOSTS; hosts++)
        for (int degree = 2; degree < 100; degree += degree / 2)
            check_graph(graph_of(hosts, degree));
}

TEST(a_large_job_needs_few_hops) {
    assert_int_equal(graph_diameter(graph_of(4096, 8)), 4);
    assert_int_equal(graph_diameter(graph_of(8, 8)), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_hop_gets_nearer_over_few_connections),
        cmocka_unit_test(a_large_job_needs_few_hops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
