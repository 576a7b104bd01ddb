/* Runs a random script of MPI calls, made from the seed in its argument. Scripts are correct by
 * construction, and then most are damaged. Rank 0 first prints "finishes" or "stands still", which
 * it works out from MPI's rules alone. */
#include "random.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_RANKS = 8, EVENTS = 40, LONG = 1 << 18, BURST = 40, LONGEST_NAP = 12000, STYLES = 4 };

/* A message's two halves share a tag that no other has. */
enum action { SHORT_SENDS, LONG_SEND, SYNCHRONOUS_SEND, RECEIVE, REDUCE, PUT, NAP, SKIP };

struct step {
    enum action action;
    int peer, tag, repeats, style;
};

static struct script {
    struct step steps[EVENTS];
    int length, at;
} scripts[MOST_RANKS];

static int rank, size, data[LONG];
static uint64_t state;

static void append(int who, struct step step) {
    step.style = random_below(&state, STYLES);
    scripts[who].steps[scripts[who].length++] = step;
}

/* All ranks follow one order of events, so none can be stuck. */
static void write_scripts(void) {
    static const enum action choices[] = {SHORT_SENDS, SHORT_SENDS, LONG_SEND, SYNCHRONOUS_SEND,
                                          REDUCE,      PUT,         NAP,       NAP};
    for (int tag = 0; tag < EVENTS; tag++) {
        enum action action = choices[random_below(&state, sizeof choices / sizeof *choices)];
        int from = random_below(&state, size),
            to = (from + 1 + random_below(&state, size - 1)) % size;
        int repeats = action == SHORT_SENDS ? 1 + random_below(&state, BURST) : 1;
        if (action == NAP) repeats = random_below(&state, LONGEST_NAP);
        for (int who = 0; who < size; who++)
            if (who == from || action == REDUCE)
                append(who, (struct step){action, to, tag, repeats, 0});
        if (action < RECEIVE) append(to, (struct step){RECEIVE, from, tag, repeats, 0});
    }
}

static void damage(void) {
    struct script *script = &scripts[random_below(&state, size)];
    if (script->length < 2) return;
    struct step *step = &script->steps[random_below(&state, script->length - 1)], was = *step;
    switch (random_below(&state, 4)) {
    case 0: step->action = SKIP; break;
    case 1: step->tag += EVENTS * (1 + (int)(script - scripts)); break;
    default: step[0] = step[1]; step[1] = was;
    }
}

/* Whether the peer has come as far as the other half of a message. */
static bool has_reached(const struct step *step) {
    const struct script *other = &scripts[step->peer];
    for (int at = 0; at <= other->at && at < other->length; at++)
        if (other->steps[at].tag == step->tag && other->steps[at].action <= RECEIVE) return true;
    return false;
}

static int reductions_reached(const struct script *script) {
    int count = 0;
    for (int at = 0; at <= script->at && at < script->length; at++)
        count += script->steps[at].action == REDUCE;
    return count;
}

static bool can_pass(const struct script *script) {
    const struct step *step = &script->steps[script->at];
    if (step->action >= LONG_SEND && step->action <= RECEIVE) return has_reached(step);
    for (int who = 0; step->action == REDUCE && who < size; who++)
        if (reductions_reached(&scripts[who]) < reductions_reached(script)) return false;
    return true;
}

static bool finishes(void) {
    for (bool moved = true; moved;) {
        moved = false;
        for (struct script *script = scripts; script < scripts + size; script++)
            for (; script->at < script->length && can_pass(script); script->at++) moved = true;
    }
    for (int who = 0; who < size; who++)
        if (scripts[who].at < scripts[who].length) return false;
    return true;
}

/* A test loop rules out a proof, so only scripts that finish have any. */
static void complete(MPI_Request *request, int style, bool may_loop) {
    if (style == 1) MPI_Waitany(1, request, &(int){0}, MPI_STATUS_IGNORE);
    for (int done = style != 2 || !may_loop; !done;) MPI_Test(request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

static void perform(const struct step *step, MPI_Win window, bool may_loop) {
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request request = MPI_REQUEST_NULL;
    int peer = step->peer, tag = step->tag;
    switch (step->action) {
    case SHORT_SENDS: MPI_Send(data, 100, MPI_INT, peer, tag, world); break;
    case LONG_SEND: MPI_Isend(data, LONG, MPI_INT, peer, tag, world, &request); break;
    case SYNCHRONOUS_SEND: MPI_Ssend(data, 1, MPI_INT, peer, tag, world); break;
    case RECEIVE:
        if (step->style == 3) MPI_Probe(peer, tag, world, MPI_STATUS_IGNORE);
        MPI_Irecv(data, LONG, MPI_INT, step->style ? peer : MPI_ANY_SOURCE, tag, world, &request);
        break;
    case REDUCE: MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_MAX, world); break;
    case PUT:
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, window);
        MPI_Put(data, 1, MPI_INT, peer, 0, 1, MPI_INT, window);
        usleep(1000 * (unsigned)step->style);
        MPI_Win_unlock(peer, window);
        break;
    case NAP: usleep((unsigned)step->repeats); break;
    case SKIP: break;
    }
    complete(&request, step->style, may_loop);
}

int main(int count, char **arguments) {
    state = random_seed() * 1000003 + (count > 1 ? strtoull(arguments[1], NULL, 10) : 0);
    int level = random_below(&state, 2) ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(NULL, NULL, level, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size < 2 || size > MOST_RANKS) MPI_Abort(MPI_COMM_WORLD, 2);
    write_scripts();
    for (int faults = random_below(&state, 4); faults; faults--) damage();
    bool will_finish = finishes();
    if (rank == 0) puts(will_finish ? "finishes" : "stands still");

    static int exposed;
    MPI_Win window;
    MPI_Win_create(&exposed, sizeof exposed, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    const struct script *script = &scripts[rank];
    for (const struct step *step = script->steps; step < script->steps + script->length; step++)
        for (int i = 0; i < (step->action == NAP ? 1 : step->repeats); i++)
            perform(step, window, will_finish);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
