/* Flow control between one sender and one receiver, for the spin model checker.
 *
 * The two programs are arbitrary: they send, cancel, receive and probe with any tags, in any
 * order, and may stop at any moment. Checked on every interleaving:
 *   - the receiver never stores more than CREDIT messages;
 *   - every match, and every message that a probe reports, is the one that MPI's ordering demands;
 *   - once nothing can move, no receive or probe is still waiting for a message that was sent.
 * Other senders matter only by taking a wildcard receive away, which is a cancellation here. Other
 * contexts share nothing but credit, which CREDIT = 0 covers. */

#ifndef CREDIT
#define CREDIT 1
#endif
#ifndef MESSAGES
#define MESSAGES 3
#endif
#ifndef RECEIVES
#define RECEIVES 2
#endif
#define ANY 2 /* Tags are 0 and 1. */
#define NONE 255
#define FITS(pattern, tag) (pattern == ANY || pattern == tag)

mtype = { MESSAGE, HOLDING, RELEASED, OFFER, WITHDRAWN, GRANT, ASK, FORGET, TAKEN, DECLINED, NOT_FIRST };
mtype = { UNSENT, HELD, MOVING, STORED, GONE };

chan down = [16] of { mtype, byte, bit };
chan up = [16] of { mtype, byte };

mtype place[MESSAGES] = UNSENT;
byte tag[MESSAGES];

/* The sender. */
byte sent, held, credit = CREDIT, offered = NONE, offered_for;
bit interest[3], withdrew;

/* The receiver. */
byte posted, stored, pattern[RECEIVES], sighting[3] = NONE;
bit pending[RECEIVES], asked[RECEIVES], inquired[3], holding, forgot;
byte probing = NONE;

/* Scratch, zero between steps. */
byte i, m, r, p;
bit first;
mtype kind;

inline tidy() { i = 0; m = 0; r = 0; p = 0; first = 0; kind = 0 }

inline oldest(wanted, where, result) {
    result = NONE;
    for (i : 0 .. MESSAGES - 1) {
        if :: result == NONE && place[i] == where && FITS(wanted, tag[i]) -> result = i :: else fi
    }
}

inline oldest_receive(message, result) {
    result = NONE;
    for (i : 0 .. RECEIVES - 1) {
        if :: result == NONE && pending[i] && FITS(pattern[i], tag[message]) -> result = i :: else fi
    }
}

/* No earlier message that fits is still to be matched. */
inline assert_next(wanted, message) {
    for (i : 0 .. MESSAGES - 1) { assert(i >= message || place[i] == GONE || !FITS(wanted, tag[i])) }
}

inline match(receive, message) {
    assert_next(pattern[receive], message);
    for (i : 0 .. RECEIVES - 1) { assert(i >= receive || !pending[i] || !FITS(pattern[i], tag[message])) }
    pending[receive] = 0; asked[receive] = 0; pattern[receive] = 0;
    place[message] = GONE
}

inline unhold() { held--; if :: held == 0 -> down!RELEASED, 0, 0 :: else fi }

/* Sends what credit allows, then offers what is wanted. One offer is open at a time. */
inline advance() {
    do
    :: offered == NONE && held > 0 && credit > 0 ->
        oldest(ANY, HELD, m); credit--; place[m] = MOVING; down!MESSAGE, m, 0; unhold()
    :: else -> break
    od;
    for (p : 0 .. 2) {
        oldest(2 - p, HELD, m);
        if
        :: offered == NONE && interest[2 - p] && m != NONE ->
            offered = m; offered_for = 2 - p; oldest(ANY, HELD, r); down!OFFER, m, (r == m)
        :: else
        fi
    }
}

inline ask_posted() {
    for (i : 0 .. RECEIVES - 1) {
        if :: holding && pending[i] && !asked[i] -> asked[i] = 1; up!ASK, pattern[i] :: else fi
    }
}

inline unsee(which) { if :: sighting[which] != NONE -> sighting[which] = NONE; inquired[which] = 0 :: else fi }
inline see(which, message) { if :: inquired[which] -> sighting[which] = message :: else fi }

/* One look by the probe. It ends the probe if it finds a message. */
inline probe() {
    oldest(probing, STORED, m);
    if
    :: m == NONE && holding && !inquired[probing] -> inquired[probing] = 1; up!ASK, probing
    :: m == NONE && holding && sighting[probing] != NONE ->
        oldest_receive(sighting[probing], r);
        if :: r == NONE -> m = sighting[probing]; assert(place[m] != GONE || withdrew) :: else fi
    :: else
    fi;
    if :: m != NONE -> assert_next(probing, m); probing = ANY + 1 :: else fi
}

inline look() { if :: probing <= ANY -> probe() :: else fi }

inline send(chosen) {
    tag[sent] = chosen;
    if
    :: held == 0 && credit > 0 -> credit--; place[sent] = MOVING; down!MESSAGE, sent, 0
    :: else ->
        if :: held == 0 -> down!HOLDING, 0, 0 :: else fi;
        place[sent] = HELD; held++; advance()
    fi;
    sent++; tidy()
}

inline withdraw(message) {
    withdrew = 1; place[message] = GONE; down!WITHDRAWN, message, 0; unhold(); advance(); tidy()
}

inline receive(chosen) {
    pattern[posted] = chosen; pending[posted] = 1;
    oldest(chosen, STORED, m);
    if :: m != NONE -> match(posted, m); stored--; up!GRANT, 0 :: else -> ask_posted() fi;
    posted++; tidy()
}

inline sender_handles() {
    up?kind, p;
    if
    :: kind == GRANT -> credit++
    :: kind == ASK -> interest[p] = 1
    :: kind == FORGET -> interest[0] = 0; interest[1] = 0; interest[ANY] = 0
    :: kind == TAKEN -> offered = NONE; offered_for = 0; unhold()
    :: kind == DECLINED -> interest[offered_for] = 0; offered = NONE; offered_for = 0
    :: kind == NOT_FIRST -> interest[ANY] = 1; offered = NONE; offered_for = 0
    fi;
    advance(); tidy()
}

inline receiver_handles() {
    down?kind, m, first;
    if
    :: kind == HOLDING -> holding = 1; ask_posted()
    :: kind == RELEASED -> holding = 0
    :: kind == WITHDRAWN -> unsee(tag[m]); unsee(ANY)
    :: kind == MESSAGE ->
        unsee(tag[m]); unsee(ANY); oldest_receive(m, r);
        if
        :: r != NONE -> match(r, m); up!GRANT, 0
        :: else -> place[m] = STORED; stored++; assert(stored <= CREDIT)
        fi
    :: kind == OFFER ->
        oldest_receive(m, r);
        if
        :: r == NONE ->
            up!DECLINED, 0; see(tag[m], m);
            if :: first -> see(ANY, m) :: else fi
        :: r != NONE && pattern[r] == ANY && !first -> up!NOT_FIRST, 0
        :: else -> unsee(tag[m]); unsee(ANY); match(r, m); up!TAKEN, 0
        fi
    fi;
    look(); tidy()
}

inline forget() {
    forgot = 1; up!FORGET, 0;
    for (i : 0 .. 2) { inquired[i] = 0; sighting[i] = NONE }
    for (i : 0 .. RECEIVES - 1) { asked[i] = 0 }
    ask_posted(); look(); tidy()
}

inline assert_nothing_owed() {
    for (m : 0 .. MESSAGES - 1) {
        if
        :: place[m] != UNSENT && place[m] != GONE ->
            oldest_receive(m, r); assert(r == NONE);
            assert(probing > ANY || !FITS(probing, tag[m]))
        :: else
        fi
    }
    tidy()
}

active proctype both() {
end: do
    :: d_step { sent < MESSAGES -> send(0) }
    :: d_step { sent < MESSAGES -> send(1) }
    :: d_step { !withdrew && place[0] == HELD && offered == NONE -> withdraw(0) }
    :: d_step { !withdrew && place[1] == HELD && offered == NONE -> withdraw(1) }
    :: d_step { nempty(up) -> sender_handles() }
    :: d_step { posted < RECEIVES -> receive(0); look(); tidy() }
    :: d_step { posted < RECEIVES -> receive(1); look(); tidy() }
    :: d_step { posted < RECEIVES -> receive(ANY); look(); tidy() }
    :: d_step { pending[0] -> pending[0] = 0; asked[0] = 0; pattern[0] = 0; look(); tidy() }
    :: d_step { probing == NONE -> probing = 0; look(); tidy() }
    :: d_step { probing == NONE -> probing = ANY; look(); tidy() }
    :: d_step { probing == ANY + 1 && inquired[0] -> probing = 0; look(); tidy() }
    :: d_step { probing == ANY + 1 && inquired[ANY] -> probing = ANY; look(); tidy() }
    :: d_step { !forgot && holding -> forget() }
    :: d_step { nempty(down) -> receiver_handles() }
    :: d_step { empty(up) && empty(down) -> assert_nothing_owed() }
    od
}
