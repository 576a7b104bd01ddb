/* The credit that a receiver lends to two senders (src/p2p/credit.c), for the spin model checker.
 *
 * The senders send short and long messages, and the receiver matches them, in any order. Checked on
 * every interleaving:
 *   - stored messages fit the budget, and the loans the pool;
 *   - no credit is made or lost as it is lent, recalled and returned;
 *   - once all that has arrived is matched, no sender holds a message that its window admits;
 *   - once the receiver finalises, no sender goes on holding.
 * A message that is held for want of a loan can still be fetched, which is flow.pml's subject. */

#define SENDERS 2
#define MESSAGES 3
#define FIRST_WINDOW 1
#define POOL 3
#define LARGEST_WINDOW 3
#define BUDGET (SENDERS * FIRST_WINDOW + POOL)
#define ENDLESS 20
#define LEAST(a, b) ((a) < (b) -> (a) : (b))

mtype = { MESSAGE, HOLDING, RELEASED, RETURN, GRANT, RECALL };

chan down[SENDERS] = [12] of { mtype, byte };
chan up[SENDERS] = [12] of { mtype, byte };

/* The senders. A send blocks, so each holds one at most. */
byte sent[SENDERS], held[SENDERS];
short credit[SENDERS] = FIRST_WINDOW;

/* The receiver. */
short window[SENDERS] = FIRST_WINDOW, loan[SENDERS], lent;
byte owed[SENDERS], stored[SENDERS], needed[SENDERS];
bit holding[SENDERS], recalled[SENDERS], unlimited;

/* Scratch, zero between steps. */
short amount, more;
byte victim;
mtype kind;

inline tidy() {
    assert(unlimited || (stored[0] + stored[1] <= BUDGET && lent <= POOL));
    amount = 0; more = 0; victim = 0; kind = 0
}

inline launch(s, cost) { credit[s] = credit[s] - cost; down[s]!MESSAGE, cost }

inline send(s, cost) {
    sent[s]++;
    if :: credit[s] >= cost -> launch(s, cost) :: else -> held[s] = cost; down[s]!HOLDING, cost fi
}

inline sender_handles(s) {
    up[s]?kind, amount;
    if
    :: kind == GRANT -> credit[s] = credit[s] + amount
    :: kind == RECALL ->
        amount = LEAST(credit[s], amount); credit[s] = credit[s] - amount; down[s]!RETURN, amount
    fi;
    if
    :: held[s] && credit[s] >= held[s] -> launch(s, held[s]); held[s] = 0; down[s]!RELEASED, 0
    :: else
    fi;
    tidy()
}

inline give_back(s) { if :: owed[s] -> up[s]!GRANT, owed[s]; owed[s] = 0 :: else fi }

inline change_borrowed(s, by) { lent = lent + by; loan[s] = loan[s] + by; window[s] = window[s] + by }

inline recall_credit(s) {
    victim = (loan[1 - s] && !recalled[1 - s] -> 1 - s : s);
    if
    :: loan[victim] && !recalled[victim] ->
        recalled[victim] = 1; give_back(victim); up[victim]!RECALL, loan[victim]
    :: else
    fi
}

inline top_up(s) {
    more = LEAST(LEAST(window[s] + needed[s], LARGEST_WINDOW - window[s]), POOL - lent);
    amount = needed[s] - window[s];
    if
    :: unlimited -> more = (window[s] < ENDLESS -> ENDLESS : 0)
    :: !unlimited && more >= amount -> more = (more > 0 -> more : 0)
    :: else -> more = (lent == loan[s] || amount <= POOL - lent -> amount : 0)
    fi;
    if
    :: more -> change_borrowed(s, more); owed[s] = owed[s] + more
    :: !more && (!loan[s] || needed[s] > window[s]) -> recall_credit(s)
    :: else
    fi;
    if :: more || 2 * needed[s] > window[s] -> give_back(s) :: else fi
}

inline receiver_handles(s) {
    down[s]?kind, amount;
    if
    :: kind == MESSAGE -> stored[s] = stored[s] + amount
    :: kind == HOLDING -> needed[s] = amount; holding[s] = 1; top_up(s)
    :: kind == RELEASED -> holding[s] = 0
    :: kind == RETURN ->
        recalled[s] = 0; change_borrowed(s, (-amount));
        if :: unlimited -> top_up(s) :: else fi
    fi;
    tidy()
}

inline match(s) {
    owed[s] = owed[s] + stored[s]; stored[s] = 0;
    if :: 4 * owed[s] >= window[s] -> give_back(s) :: else fi
}

inline finalize() {
    unlimited = 1;
    if :: holding[0] -> top_up(0) :: else fi;
    if :: holding[1] -> top_up(1) :: else fi;
    tidy()
}

inline assert_settled(s) {
    assert(credit[s] >= 0 && credit[s] + stored[s] + owed[s] == window[s]);
    assert(!held[s] || (!unlimited && (stored[s] || held[s] > window[s])))
}

#define STEPS_OF(s) \
    :: d_step { sent[s] < MESSAGES && !held[s] -> send(s, 1) } \
    :: d_step { sent[s] < MESSAGES && !held[s] -> send(s, 3) } \
    :: d_step { nempty(up[s]) -> sender_handles(s) } \
    :: d_step { nempty(down[s]) -> receiver_handles(s) } \
    :: d_step { stored[s] && !unlimited -> match(s) }

active proctype job() {
end: do
    STEPS_OF(0)
    STEPS_OF(1)
    :: d_step { !unlimited -> finalize() }
    :: d_step {
        empty(up[0]) && empty(up[1]) && empty(down[0]) && empty(down[1]) ->
        assert_settled(0); assert_settled(1)
    }
    od
}
