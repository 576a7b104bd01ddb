/* Pair rings go to the senders that are busy now, and no message is lost or overtaken meanwhile. */
#include "coll/coll.h"
#include "host/host.h"
#include "p2p/p2p.h"
#include "unit/under_mpirun.h"
#include "unit/unit.h"
#include "world/world.h"

enum { SENDERS = 3 * PAIR_RINGS / 2, BUSY_AT_ONCE = 4, MOST_ROUNDS = 5000 };

static void pass(int *value, int peer, bool sends) {
    struct buffer buffer = buffer_of_bytes(value, sizeof *value);
    assert_int_equal(sends ? p2p_send(&buffer, peer, 0, &comm_world.user, SEND_STANDARD)
                           : p2p_recv(&buffer, peer, 0, &comm_world.user, NULL),
                     0);
}

/* Until all of these senders have a ring. */
static void serve(int first) {
    for (int round = 0, with_ring = 0; with_ring < BUSY_AT_ONCE; round++) {
        assert_in_range(round, 0, MOST_ROUNDS);
        with_ring = 0;
        for (int sender = first, value; sender < first + BUSY_AT_ONCE; sender++) {
            for (int part = 0; part < 2; part++) {
                pass(&value, sender, false);
                assert_int_equal(value, 2 * round + part);
            }
            with_ring += context_peer(&comm_world.user, sender)->link.return_ring != NULL;
        }
        for (int sender = first; sender < first + BUSY_AT_ONCE; sender++)
            pass(&with_ring, sender, true);
    }
}

static void ask(void) {
    for (int value = 0, with_ring = 0; with_ring < BUSY_AT_ONCE; value += 2) {
        pass(&value, 0, true);
        pass(&(int){value + 1}, 0, true);
        pass(&with_ring, 0, false);
    }
}

TEST(idle_rings_go_to_later_senders) {
    for (int turn = 0; turn < 2 * SENDERS; turn += BUSY_AT_ONCE) {
        int first = 1 + turn % SENDERS;
        if (job.rank == 0) serve(first);
        if (job.rank >= first && job.rank < first + BUSY_AT_ONCE) ask();
        assert_int_equal(coll_barrier(&comm_world, COLL_NOW), 0);
    }
}

int main(int count, char **arguments) {
    (void)arguments;
    char ranks[16];
    snprintf(ranks, sizeof ranks, "%d", SENDERS + 1);
    if (count == 1) return !passes_under_mpirun(ranks, "shm");
    if (world_init_thread(SL_THREAD_SINGLE, NULL)) return 1;
    idle_rings_go_to_later_senders(NULL);
    return world_finalize();
}
