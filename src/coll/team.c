#include "coll/team.h"

#include "base/memory.h"
#include "boot/boot.h"
#include "coll/collective.h"
#include "coll/node/channel.h"
#include "host/host.h"

#include <stdlib.h>

static void release_state(struct comm *comm) {
    struct coll_state *state = comm->coll;
    if (state->channel) channel_free(state->channel);
    if (state->nonblocking_channel) channel_free(state->nonblocking_channel);
    free(state->host_of);
    free(state);
    comm->coll = NULL;
}

/* Only a job's own ranks can be placed, so a team of several jobs stays flat. */
static bool in_this_job(const struct roster *roster) {
    for (int rank = 0; rank < roster->size; rank++)
        if (process_job(roster_process(roster, rank)) != job.id) return false;
    return true;
}

/* Fills `host_of` and `member_of`, and counts each host's ranks in `sizes`. Returns how many hosts
 * there are, or 0 when out of memory. */
static int number_hosts(struct coll_state *state, const struct roster *roster, int *sizes) {
    int *numbers = allocate((size_t)job.host_count, sizeof *numbers, "host numbers");
    if (!numbers) return 0;
    int hosts = 0;
    for (int rank = 0; rank < roster->size; rank++) {
        int *number = &numbers[boot_host_of(process_rank(roster_process(roster, rank)))];
        if (!*number) *number = ++hosts;
        state->host_of[rank] = *number - 1;
        state->member_of[rank] = sizes[*number - 1]++;
    }
    free(numbers);
    return hosts;
}

static struct team team_of(const struct coll_state *state, const int *ranks, int size, int me) {
    return (struct team){
        .context = state->all.context, .ranks = ranks, .size = size, .me = me, .replaced = -1};
}

/* Returns how many hosts there are, or 0 when out of memory. */
static int find_hosts(struct coll_state *state, const struct roster *roster) {
    size_t size = (size_t)roster->size;
    state->host_of = allocate(5 * size + 1, sizeof(int), "a communicator's hosts");
    if (!state->host_of) return 0;
    state->member_of = state->host_of + size;
    state->by_host = state->member_of + size;
    int *leaders = state->by_host + size;
    int *starts = state->host_starts = leaders + size;

    int hosts = number_hosts(state, roster, starts + 1);
    for (int host = 0; host < hosts; host++) starts[host + 1] += starts[host];
    state->layered = hosts > 1 && hosts < roster->size;
    if (!state->layered) return hosts;

    state->hosts_in_order = true;
    for (int rank = 0; rank < roster->size; rank++) {
        int place = starts[state->host_of[rank]] + state->member_of[rank];
        state->by_host[place] = rank;
        state->hosts_in_order &= place == rank;
    }
    for (int host = 0; host < hosts; host++) leaders[host] = state->by_host[starts[host]];
    int own = state->host_of[state->all.me];
    state->host = team_of(state, state->by_host + starts[own], starts[own + 1] - starts[own],
                          state->member_of[state->all.me]);
    state->leaders = team_of(state, leaders, hosts, own);
    return hosts;
}

/* False when out of memory. */
static bool place_ranks(struct coll_state *state, const struct roster *roster) {
    if (!in_this_job(roster)) return true;
    int hosts = job.host_count == 1 ? 1 : find_hosts(state, roster);
    if (hosts != 1 && !state->layered) return hosts != 0;

    struct team *team = state->layered ? &state->host : &state->all;
    if (team->size == 1 || team->size > CHANNEL_MEMBERS_MAX) return true;
    if (!host_reaches(roster_process(roster, team_rank(team, !team->me)))) return true;
    team->shares_memory = true;
    state->channel = channel_new(team);
    state->nonblocking_channel = channel_new(team);
    return state->channel && state->nonblocking_channel;
}

struct coll_state *coll_state_make(struct comm *comm) {
    struct coll_state *state = allocate(1, sizeof *state, "a communicator's collectives");
    if (!state) return NULL;
    comm->coll = state;
    comm->release_coll = release_state;
    state->all = (struct team){.context = &comm->collective,
                               .size = comm->collective.roster->size,
                               .me = comm->rank,
                               .remote = comm_is_inter(comm)};
    if (comm_is_inter(comm)) state->local = coll_state_of(comm->local);
    if (comm_is_inter(comm) ? state->local != NULL : place_ranks(state, &comm->group->roster))
        return state;
    release_state(comm);
    comm->release_coll = NULL;
    return NULL;
}

struct layers layers_around(struct collective *collective, const struct coll_state *state,
                            int root) {
    struct layers layers = {.root_host = state->host_of[root]};
    if (layers.root_host == state->leaders.me) layers.leader = state->member_of[root];
    if (layers.leader != state->host.me) return layers;
    struct team *leaders = collective_memory(collective, sizeof *leaders);
    if (!leaders) return layers;
    *leaders = state->leaders;
    leaders->replaced = layers.root_host;
    leaders->replacement = root;
    layers.leaders = leaders;
    return layers;
}
