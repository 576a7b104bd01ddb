/* Programs that count on buffering finish, though they need many times the budget. */
/* test: ranks=2,3 abis=standard settings=flow_budget=64k */
#include "mpi/p2p/messages.h"

enum { MESSAGES = 20000, BULK = 1 };

static void send_all(int destination) {
    for (int i = 0; i < MESSAGES; i++) send_int(i, destination, BULK);
}

static void receive_all(int source) {
    for (int i = 0; i < MESSAGES; i++) CHECK_EQUAL(receive_int(source, BULK), i);
}

static void all_send_before_any_receives(void) {
    send_all(next_rank());
    receive_all(previous_rank());
}

static void the_receiver_polls_for_the_last_message_first(void) {
    if (rank == 1) {
        send_all(0);
        send_signal(0);
    } else if (rank == 0) {
        while (!is_waiting(1, SIGNAL_TAG)) continue;
        receive_all(1);
        await_signal(1);
    }
}

static void the_receiver_waits_in_a_barrier(void) {
    if (rank == 1) send_all(0);
    MPI_Barrier(WORLD);
    if (rank == 0) receive_all(1);
}

static void the_receiver_waits_for_word_passed_on_by_another(void) {
    if (rank == 1) send_all(0);
    if (rank != 1) await_signal(previous_rank());
    if (rank != 0) send_signal(next_rank());
    if (rank == 0) receive_all(1);
}

static void a_rank_sends_to_itself(void) {
    send_all(rank);
    receive_all(rank);
}

int main(void) {
    test_start();
    RUN(all_send_before_any_receives);
    RUN(the_receiver_polls_for_the_last_message_first);
    RUN(the_receiver_waits_in_a_barrier);
    RUN(the_receiver_waits_for_word_passed_on_by_another);
    RUN(a_rank_sends_to_itself);
    return test_finish();
}
