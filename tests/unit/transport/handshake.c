/* A greeting counts only with the right key, between the right processes, and once. */
#include "transport/tcp/handshake.h"

#include "unit/unit.h"

#include <errno.h>
#include <sys/socket.h>

enum { CALLER = 7, CALLEE = 9 };

static const uint8_t key[CARD_KEY_BYTES] = "a key that both of the ends know";
static const uint8_t other_key[CARD_KEY_BYTES] = "a key that only one end knows";
static struct handshake_state caller, callee;
static int ends[2];

static void begin(void) {
    handshake_begin(&caller, CALLER, CALLEE);
    handshake_begin(&callee, 0, CALLEE);
}

/* Carries a step's greeting over, and returns the end that has it. */
static struct handshake_state *carry(enum greeting_step step, const uint8_t *with) {
    struct handshake_state *from = step % 2 ? &callee : &caller, *to = step % 2 ? &caller : &callee;
    assert_true(handshake_send(from, ends[0], step, with));
    assert_int_equal(handshake_receive(to, ends[1]), 0);
    return to;
}

static void begin_and_reach(enum greeting_step step) {
    begin();
    for (enum greeting_step before = GREETING_HELLO; before < step; before++)
        assert_true(handshake_accept(carry(before, key), before, key));
}

TEST(the_callee_learns_who_calls_and_the_key_is_not_sent) {
    begin_and_reach(GREETING_WELCOME + 1);
    assert_int_equal(callee.agreed.caller, CALLER);
    assert_null(memmem(&callee.incoming, sizeof callee.incoming, key, 8));
    assert_null(memmem(&caller.incoming, sizeof caller.incoming, key, 8));
}

TEST(every_step_needs_the_key) {
    for (enum greeting_step step = GREETING_HELLO; step <= GREETING_WELCOME; step++) {
        begin_and_reach(step);
        assert_false(handshake_accept(carry(step, other_key), step, key));
    }
}

TEST(a_greeting_from_another_handshake_proves_nothing) {
    for (enum greeting_step step = GREETING_CHALLENGE; step <= GREETING_WELCOME; step++) {
        begin_and_reach(step);
        struct greeting old = carry(step, key)->incoming;
        begin_and_reach(step);
        struct handshake_state *to = carry(step, key);
        to->incoming = old;
        assert_false(handshake_accept(to, step, key));
    }
}

TEST(an_echo_proves_nothing) {
    begin_and_reach(GREETING_PROOF);
    callee.incoming = callee.agreed;
    assert_false(handshake_accept(&callee, GREETING_PROOF, key));
}

TEST(a_call_for_or_from_another_process_is_refused) {
    begin();
    handshake_begin(&callee, 0, CALLEE + 1);
    assert_false(handshake_accept(carry(GREETING_HELLO, key), GREETING_HELLO, key));
    begin();
    carry(GREETING_HELLO, key)->incoming.caller++;
    assert_false(handshake_accept(&callee, GREETING_HELLO, key));
}

TEST(a_greeting_may_come_in_pieces) {
    begin_and_reach(GREETING_CHALLENGE);
    const struct greeting hello = callee.incoming;
    begin();
    for (size_t i = 0; i < sizeof hello; i++) {
        assert_int_equal(send(ends[0], (const char *)&hello + i, 1, 0), 1);
        assert_int_equal(handshake_receive(&callee, ends[1]), i + 1 < sizeof hello ? EAGAIN : 0);
    }
    assert_true(handshake_accept(&callee, GREETING_HELLO, key));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_callee_learns_who_calls_and_the_key_is_not_sent),
        cmocka_unit_test(every_step_needs_the_key),
        cmocka_unit_test(a_greeting_from_another_handshake_proves_nothing),
        cmocka_unit_test(an_echo_proves_nothing),
        cmocka_unit_test(a_call_for_or_from_another_process_is_refused),
        cmocka_unit_test(a_greeting_may_come_in_pieces),
    };
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || cmocka_run_group_tests(tests, NULL, NULL);
}
