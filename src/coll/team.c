#include "coll/team.h"

#include "base/memory.h"
#include "coll/node/channel.h"
#include "coll/node/grid.h"
#include "host/host.h"

#include <stdlib.h>

const struct costs shared_memory_costs = {250000, 50, 1}, foreign_costs = {20000000, 800, 1};

bool team_share_memory(struct team *team, int number) {
    if (team->size == 1 || team->size > CHANNEL_MEMBERS_MAX || team->costs != &shared_memory_costs)
        return true;
    team->number = number;
    team->channels[COLL_BLOCKING] = channel_new(team);
    team->channels[COLL_NONBLOCKING] = channel_new(team);
    return team->channels[COLL_BLOCKING] && team->channels[COLL_NONBLOCKING];
}

void team_free_channels(struct team *team) {
    for (size_t kind = 0; kind < COUNT_OF(team->channels); kind++)
        if (team->channels[kind]) channel_free(team->channels[kind]);
}

static void release_state(struct comm *comm) {
    struct coll_state *state = comm->coll;
    team_free_channels(&state->all);
    if (state->fold_grid != state->grid) grid_free(state->fold_grid);
    grid_free(state->grid);
    free(state->placement_table);
    free(state);
    comm->coll = NULL;
}

/* Only a job's own ranks can be placed, so a team of several jobs stays flat. */
static bool in_this_job(const struct roster *roster) {
    for (int rank = 0; rank < (roster->members ? roster->size : 1); rank++)
        if (process_is_foreign(roster_process(roster, rank))) return false;
    return true;
}

/* False when out of memory. */
static bool tabulate_hosts(struct coll_state *state, const struct roster *roster) {
    int *numbers = allocate((size_t)job.host_count, sizeof *numbers, "host numbers"), hosts = 0;
    int *table = allocate(placement_table_length(roster->size, roster->size), sizeof *table,
                          "a communicator's hosts");
    for (int rank = 0; numbers && table && rank < roster->size; rank++) {
        int *number = &numbers[boot_host_of(process_rank(roster_process(roster, rank)))];
        if (!*number) *number = ++hosts;
        table[rank] = *number - 1;
    }
    if (hosts) state->placement = placement_by_table(roster->size, hosts, table);
    free(numbers);
    if (state->placement.table)
        state->placement_table = table;
    else
        free(table);
    return hosts;
}

/* Evenly spaced ranks of a job that fills host after host need no table. */
static bool find_hosts(struct coll_state *state, const struct roster *roster) {
    const struct placement *whole = &job.placement;
    if (roster->stride == 1 && roster->size == job.size)
        state->placement = *whole;
    else if (roster->stride <= 0 || whole->table)
        return tabulate_hosts(state, roster);
    else if (roster->stride < whole->width)
        state->placement =
            placement_by_rule(roster->size, process_rank(roster->first) % whole->width,
                              (int)roster->stride, whole->width);
    return true;
}

static const struct costs *costs_within(const struct team *host, const struct roster *roster) {
    process_id other = roster_process(roster, team_rank(host, host->size > 1 && !host->me));
    return host_reaches(other) ? &shared_memory_costs : &networks.costs;
}

static void find_own_host(struct coll_state *state, const struct roster *roster) {
    const struct placement *placement = &state->placement;
    struct team *host = &state->host;
    state->host_number = placement_host(placement, state->all.me);
    *host = state->all;
    host->first = placement_start(placement, state->host_number);
    host->size = placement_size(placement, state->host_number);
    host->me = placement_member(placement, state->all.me);
    host->ranks = placement->table ? placement_ranks(placement) + host->first : NULL;
    host->costs = costs_within(host, roster);
}

/* False when out of memory. */
static bool place_ranks(struct coll_state *state, const struct roster *roster) {
    struct team *all = &state->all;
    struct placement apart = state->placement = placement_by_rule(roster->size, 0, 1, 1);
    state->host_count = roster->size;
    if (!in_this_job(roster) || roster->size == 1) return true;
    if (job.host_count > 1 && !find_hosts(state, roster)) return false;
    state->host_count = job.host_count > 1 ? state->placement.hosts : 1;
    all->costs = &networks.costs;
    if (state->host_count == roster->size) return true;
    if (state->host_count == 1) {
        all->costs = costs_within(all, roster);
        state->placement = apart;
        if (!grid_has_levels(all)) return team_share_memory(all, 0);
        state->placement = placement_by_rule(roster->size, 0, 1, roster->size);
    }
    find_own_host(state, roster);
    return grid_make(&state->host, &state->grid, &state->fold_grid);
}

struct coll_state *coll_state_make(struct comm *comm) {
    struct coll_state *state = allocate(1, sizeof *state, "a communicator's collectives");
    if (!state) return NULL;
    comm->coll = state;
    comm->release_coll = release_state;
    state->all = (struct team){.context = &comm->collective,
                               .costs = &foreign_costs,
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

int coll_host_count(const struct comm *comm) {
    return comm->coll->host_count;
}

int coll_spread_rank(const struct comm *comm, int count, int duty) {
    const struct placement *placement = &comm->coll->placement;
    int hosts = placement->hosts, per_host = (count + hosts - 1) / hosts;
    if (per_host > placement->fewest)
        return placement_rank(placement, spread_member(placement->ranks, count, duty));
    int host = count < hosts ? spread_member(hosts, count, duty) : duty % hosts;
    return placement_spread(placement, host, per_host, duty / hosts);
}
