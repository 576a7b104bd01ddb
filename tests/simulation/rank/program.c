/* The random program. Each step mixes traffic, collectives or epochs with what is still going on.
 */
#include "boot/protocol.h"
#include "simulation/rank/collectives.h"
#include "simulation/rank/epochs.h"
#include "simulation/rank/survivor.h"
#include "simulation/world.h"

enum { STEPS = 5, OVERLAPPING = 3, LONGEST_COMPUTATION = 8 * MILLISECOND };

static MPI_Comm team;

static void maybe_compute(void) {
    world.last_progress = world.now;
    if (!random_below(&own, 8))
        fibre_sleep(random_below(&own, LONGEST_COMPUTATION >> random_below(&own, 6)));
}

static void change_team(void) {
    int colours = 1 + random_below(&shared, 2);
    MPI_Comm_free(&team);
    MPI_Comm_split(WORLD, random_below(&own, colours), random_below(&own, size), &team);
}

static void do_something(void) {
    struct collective call;
    switch (random_below(&shared, 6)) {
    case 0: change_team(); break;
    case 1: random_epochs(world.largest_message, maybe_compute); break;
    case 2:
        for (int left = 1 + random_below(&shared, 4); left; left--) {
            collective_start(&call, team, world.largest_message, true);
            collective_finish(&call);
            maybe_compute();
        }
        break;
    default: traffic_round(1 + random_below(&shared, 60), world.largest_message, maybe_compute);
    }
}

static void check_cancels(MPI_Request *request) {
    MPI_Status status;
    MPI_Cancel(request);
    finish_somehow(request, &status);
    CHECK(was_cancelled(&status));
}

/* A send and a receive that nothing matches stand in the way of everything else. */
static void take_step(void) {
    struct collective calls[OVERLAPPING];
    MPI_Request send, receive;
    int overlapping = random_below(&shared, OVERLAPPING + 1), unused;
    bool obstructs = !random_below(&own, 4);
    if (obstructs) {
        MPI_Issend(&rank, 1, MPI_INT, random_below(&own, size), 0, WORLD, &send);
        MPI_Irecv(&unused, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &receive);
    }
    for (int i = 0; i < overlapping; i++)
        collective_start(&calls[i], random_below(&shared, 2) ? team : WORLD, world.largest_message,
                         false);
    maybe_compute();
    do_something();
    for (int i = 0, first = random_below(&own, OVERLAPPING); i < overlapping; i++)
        collective_finish(&calls[(first + i) % overlapping]);
    if (obstructs) {
        check_cancels(&send);
        check_cancels(&receive);
    }
}

static bool meet_fate(int step) {
    world.last_progress = world.now;
    struct fate *fate = &world.fates[rank];
    if (step >= fate->step && fate->step >= 0 && fate->time == FOREVER)
        fate->time = world.now + world_roll(world.pace << world_roll(12));
    return step < STEPS;
}

void *rank_main(void *unused) {
    unsetenv(JOINED_VARIABLE); /* The ranks share one environment. */
    test_start();
    world_join_one_host();
    if (world.survives) {
        work_and_survive(world.seed, world.largest_message, NULL, meet_fate);
        CHECK_EQUAL(test_finish(), 0);
        return unused;
    }
    traffic_open(world.seed);
    MPI_Comm_dup(WORLD, &team);
    MPI_Op_create(compose_all, false, &compose_op);
    for (int step = 0; meet_fate(step); step++) take_step();
    MPI_Op_free(&compose_op);
    MPI_Comm_free(&team);
    traffic_close();
    while (world.fates[rank].step >= 0) fibre_yield();
    CHECK_EQUAL(test_finish(), 0);
    return unused;
}
