/* The token of src/diagnose/standstill.c among three ranks, for the spin model checker.
 *
 * A rank that computes may begin to wait for any set of ranks, or end the wait of one that waits
 * for it. Checked on every interleaving:
 *   - sends are set aside only by ranks that all wait, and only for each other;
 *   - if sends to a rank are held and all that could end its wait stand still, some are relieved.
 * A message ends a wait at once here. One that is slower than two laps can cause a needless relief. */

#define RANKS 3
#define MOVES 5
#define NOWHERE RANKS
#define HAS(set, rank) ((set) >> (rank) & 1)

mtype = { GATHER, CHECK };

byte awaited[RANKS]; /* Empty while the rank computes. */
byte activity[RANKS], moves;
byte flooded;        /* The ranks to which sends are held. */
byte relieved;
bit settled;         /* The programs make no more moves, and each flooded rank sends a last token. */

/* By origin. */
byte place[RANKS] = NOWHERE, members[RANKS], visited[RANKS], unsent;
short balance[RANKS];
mtype lap[RANKS];

/* Scratch, zero between steps. */
byte i, j, set;

inline tidy() { i = 0; j = 0; set = 0 }

inline drop(origin) {
    place[origin] = NOWHERE; members[origin] = 0; visited[origin] = 0; balance[origin] = 0;
    lap[origin] = 0
}

inline send_token(origin) {
    unsent = unsent & ~(1 << origin);
    place[origin] = origin; members[origin] = 1 << origin; lap[origin] = GATHER
}

inline relieve(origin) {
    for (i : 0 .. RANKS - 1) {
        assert(!HAS(members[origin], i) || (awaited[i] && !(awaited[i] & ~members[origin])))
    }
    relieved = relieved | members[origin]; drop(origin)
}

inline pass_on(origin) {
    if
    :: visited[origin] == members[origin] && lap[origin] == CHECK ->
        if :: balance[origin] == 0 -> relieve(origin) :: else -> drop(origin) fi
    :: else ->
        if :: visited[origin] == members[origin] -> visited[origin] = 0; lap[origin] = CHECK :: else fi;
        j = origin;
        do :: !HAS(members[origin] & ~visited[origin], j) -> j = (j + 1) % RANKS :: else -> break od;
        place[origin] = j
    fi
}

inline visit(origin) {
    j = place[origin]; visited[origin] = visited[origin] | 1 << j;
    if
    :: lap[origin] == GATHER && HAS(flooded, j) && origin < j -> drop(origin)
    :: lap[origin] == CHECK -> balance[origin] = balance[origin] - activity[j]; pass_on(origin)
    :: else ->
        members[origin] = members[origin] | awaited[j];
        balance[origin] = balance[origin] + activity[j]; pass_on(origin)
    fi;
    tidy()
}

inline settle() {
    settled = 1; unsent = flooded; relieved = 0; moves = 0;
    for (i : 0 .. RANKS - 1) { drop(i); activity[i] = 0 }
    tidy()
}

inline assert_relieved(rank) {
    set = 1 << rank;
    for (j : 1 .. RANKS) {
        for (i : 0 .. RANKS - 1) { if :: HAS(set, i) -> set = set | awaited[i] :: else fi }
    }
    j = HAS(flooded, rank);
    for (i : 0 .. RANKS - 1) { if :: HAS(set, i) && !awaited[i] -> j = 0 :: else fi }
    assert(!j || relieved & set)
}

#define CAN_SEND(r) (HAS(unsent, r) && awaited[r])
#define CAN_VISIT(r) (place[r] != NOWHERE && awaited[place[r] % RANKS])
#define QUIET(r) (!CAN_SEND(r) && !CAN_VISIT(r))
#define MAY_MOVE(r) (!settled && moves < MOVES && !awaited[r])
#define WAIT(r, whom) d_step { MAY_MOVE(r) -> moves++; awaited[r] = whom }
#define WAKE(r, other) \
    d_step { MAY_MOVE(r) && HAS(awaited[other], r) -> moves++; awaited[other] = 0; activity[other]++ }
#define STEPS_OF(r, next, last) \
    :: WAIT(r, 1 << next) :: WAIT(r, 1 << last) :: WAIT(r, 1 << next | 1 << last) \
    :: WAKE(r, next) :: WAKE(r, last) \
    :: d_step { CAN_SEND(r) -> send_token(r) } :: d_step { CAN_VISIT(r) -> visit(r) }

active proctype job() {
    select (flooded : 1 .. 7);
    unsent = flooded;
end: do
    STEPS_OF(0, 1, 2)
    STEPS_OF(1, 2, 0)
    STEPS_OF(2, 0, 1)
    :: d_step { !settled -> settle() }
    :: d_step {
        settled && QUIET(0) && QUIET(1) && QUIET(2) ->
        assert_relieved(0); assert_relieved(1); assert_relieved(2); tidy()
    }
    od
}
