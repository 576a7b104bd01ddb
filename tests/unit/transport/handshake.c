/* A message counts only with the right key, between the right processes, and once. */
#include "transport/tcp/handshake.h"

#include "unit/unit.h"

#include <errno.h>
#include <sys/socket.h>

enum { CALLER = 7, CALLEE = 9 };

static const uint8_t key[CONTACT_KEY_BYTES] = "a key that both of the ends know";
static const uint8_t other_key[CONTACT_KEY_BYTES] = "a key that only one end knows";
static struct handshake_state client, server;
static int ends[2];

static void begin(void) {
    client = (struct handshake_state){.agreed = {.client = CALLER, .server = CALLEE}};
    server = (struct handshake_state){.agreed.server = CALLEE};
}

/* Carries a step's message over, and returns the end that has it. */
static struct handshake_state *carry(enum handshake_step step, const uint8_t *with) {
    struct handshake_state *from = step % 2 ? &server : &client, *to = step % 2 ? &client : &server;
    assert_true(handshake_send(from, ends[0], step, with));
    assert_int_equal(handshake_receive(to, ends[1]), 0);
    return to;
}

static void begin_and_reach(enum handshake_step step) {
    begin();
    for (enum handshake_step before = HANDSHAKE_HELLO; before < step; before++)
        assert_true(handshake_accept(carry(before, key), before, key));
}

TEST(the_server_learns_who_calls_and_the_key_is_not_sent) {
    begin_and_reach(HANDSHAKE_WELCOME + 1);
    assert_int_equal(server.agreed.client, CALLER);
    assert_null(memmem(&server.incoming, sizeof server.incoming, key, 8));
    assert_null(memmem(&client.incoming, sizeof client.incoming, key, 8));
}

TEST(every_step_needs_the_key) {
    for (enum handshake_step step = HANDSHAKE_HELLO; step <= HANDSHAKE_WELCOME; step++) {
        begin_and_reach(step);
        assert_false(handshake_accept(carry(step, other_key), step, key));
    }
}

TEST(a_message_from_another_handshake_proves_nothing) {
    for (enum handshake_step step = HANDSHAKE_CHALLENGE; step <= HANDSHAKE_WELCOME; step++) {
        begin_and_reach(step);
        struct handshake_message old = carry(step, key)->incoming;
        begin_and_reach(step);
        struct handshake_state *to = carry(step, key);
        to->incoming = old;
        assert_false(handshake_accept(to, step, key));
    }
}

TEST(an_echo_proves_nothing) {
    begin_and_reach(HANDSHAKE_PROOF);
    server.incoming = server.agreed;
    assert_false(handshake_accept(&server, HANDSHAKE_PROOF, key));
}

TEST(a_call_for_or_from_another_process_is_refused) {
    begin();
    server = (struct handshake_state){.agreed.server = CALLEE + 1};
    assert_false(handshake_accept(carry(HANDSHAKE_HELLO, key), HANDSHAKE_HELLO, key));
    begin();
    carry(HANDSHAKE_HELLO, key)->incoming.client++;
    assert_false(handshake_accept(&server, HANDSHAKE_HELLO, key));
}

TEST(a_message_may_come_in_pieces) {
    begin_and_reach(HANDSHAKE_CHALLENGE);
    const struct handshake_message hello = server.incoming;
    begin();
    for (size_t i = 0; i < sizeof hello; i++) {
        assert_int_equal(send(ends[0], (const char *)&hello + i, 1, 0), 1);
        assert_int_equal(handshake_receive(&server, ends[1]), i + 1 < sizeof hello ? EAGAIN : 0);
    }
    assert_true(handshake_accept(&server, HANDSHAKE_HELLO, key));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_server_learns_who_calls_and_the_key_is_not_sent),
        cmocka_unit_test(every_step_needs_the_key),
        cmocka_unit_test(a_message_from_another_handshake_proves_nothing),
        cmocka_unit_test(an_echo_proves_nothing),
        cmocka_unit_test(a_call_for_or_from_another_process_is_refused),
        cmocka_unit_test(a_message_may_come_in_pieces),
    };
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || cmocka_run_group_tests(tests, NULL, NULL);
}
