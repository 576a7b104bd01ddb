#include "coll/node/grid.h"

#include "base/memory.h"
#include "base/settings.h"
#include "coll/fold.h"
#include "coll/node/channel.h"
#include "host/host.h"

#include <stdlib.h>

/* A team has fewer than twice the fan-in, unless a level of the hardware is that wide. */
enum { ROOMY_FAN_IN = 8, MOST_WAYS = 16 };

/* The groups of each level, from the smallest. A group is named by its lowest member. */
struct groups {
    int levels, members;
    int counts[GRID_LEVELS];
    int *of[GRID_LEVELS]; /* By member. */
};

/* When ranks share processors, every round costs each of them a context switch. */
static int fan_in(void) {
    if (settings.coll_fan_in > 1) return 1 << floor_log2((int)settings.coll_fan_in);
    return host_is_crowded() ? MAX_LOCAL_RANKS : ROOMY_FAN_IN;
}

static bool follows_hardware(const struct team *host) {
    return job.seats && !host_is_crowded() && host->size >= fan_in();
}

bool grid_has_levels(const struct team *host) {
    return host->costs == &shared_memory_costs &&
           (host->size >= 2 * fan_in() || follows_hardware(host));
}

/* Keeps the groups that have just been written, unless they are those of the level below. */
static void add_level(struct groups *groups) {
    int count = 0, level = groups->levels;
    for (int member = 0; member < groups->members; member++)
        count += groups->of[level][member] == member;
    groups->counts[level] = count;
    groups->levels += count < (level ? groups->counts[level - 1] : groups->members + (count == 1));
}

static const int *seat_of(const struct team *host, int member) {
    process_id process = roster_process(host->context->roster, team_rank(host, member));
    return job.seats[boot_local_rank_of(process_rank(process))].parts;
}

/* Of the members whose seats agree in so many parts. */
static void group_by_seat(const struct team *host, int parts, int *group) {
    for (int member = 0; member < host->size; member++) {
        int other = member - 1;
        while (other >= 0 && memcmp(seat_of(host, member), seat_of(host, other),
                                    (size_t)parts * sizeof(int)) != 0)
            other--;
        group[member] = other < 0 ? member : group[other];
    }
}

/* Cuts each large group into even ones. */
static void divide_groups(const int *group, int members, int *smaller) {
    for (int first = 0; first < members; first++) {
        int size = 0, lowest = first;
        for (int member = first; group[first] == first && member < members; member++)
            size += group[member] == first;
        int parts = size < 2 * fan_in() ? 1 : (size + fan_in() - 1) / fan_in();
        for (int member = first, index = 0; index < size; member++) {
            if (group[member] != first) continue;
            if (index == spread_member(size, parts, spread_part(size, parts, index)))
                lowest = member;
            smaller[member] = lowest;
            index++;
        }
    }
}

static void group_by_hardware(const struct team *host, struct groups *groups) {
    group_by_seat(host, SEAT_LEVELS, groups->of[1]);
    divide_groups(groups->of[1], host->size, groups->of[0]);
    add_level(groups);
    for (int parts = SEAT_LEVELS; parts >= 0; parts--) {
        group_by_seat(host, parts, groups->of[groups->levels]);
        add_level(groups);
    }
}

static int largest_group(const struct groups *groups, int level) {
    int largest = 0;
    for (int first = 0; first < groups->members; first++) {
        int size = 0;
        for (int member = first; groups->of[level][first] == first && member < groups->members;
             member++)
            size += groups->of[level][member] == first;
        if (size > largest) largest = size;
    }
    return largest;
}

/* The largest subtrees with at most so many members. Those with pairs lie deeper, and come first,
 * so a team's own order in fold.h is that of the whole. */
static void group_by_fold(struct groups *groups, int most) {
    struct vranks vranks = vranks_of(groups->members);
    for (int member = 0; member < groups->members; member++) {
        int vrank = vrank_of(vranks, member), span = vranks.count;
        while (span &&
               first_member(vranks, (vrank & -span) + span) - first_member(vranks, vrank & -span) >
                   most)
            span /= 2;
        groups->of[groups->levels][member] = span ? first_member(vranks, vrank & -span) : member;
    }
    add_level(groups);
}

static void number_children(struct grid *grid, const struct groups *groups, int level) {
    int members = grid->members;
    int *digits = &grid->table[(size_t)level * members],
        *children = digits + (size_t)grid->levels * members;
    for (int member = 0; member < members; member++) {
        int child = level ? groups->of[level - 1][member] : member;
        digits[member] = child == member ? children[groups->of[level][member]]++ : digits[child];
    }
    grid->ways[level] = level == grid->levels - 1 ? members : MOST_WAYS;
    for (int member = 0; member < members; member++)
        if (children[member] && children[member] < grid->ways[level])
            grid->ways[level] = children[member];
}

static bool are_teammates(const struct grid *grid, int level, int one, int other) {
    for (int below = 0; below < level; below++)
        if (grid_digit(grid, below, one) != grid_digit(grid, below, other) ||
            grid_digit(grid, below, one) >= grid->ways[below])
            return false;
    return true;
}

static bool build(const struct team *host, const struct groups *groups, int first_number,
                  struct grid **made) {
    size_t cells = (size_t)groups->levels * (size_t)host->size;
    struct grid *grid = *made =
        allocate(1, sizeof *grid + 2 * cells * sizeof(int), "a communicator's collectives");
    if (!grid) return false;
    grid->levels = groups->levels;
    grid->members = host->size;
    for (int level = 0; level < grid->levels; level++) {
        number_children(grid, groups, level);
        int *ranks = &grid->table[cells + (size_t)level * host->size];
        struct team *team = &grid->teams[level];
        *team = (struct team){.context = host->context,
                              .costs = host->costs,
                              .me = grid_digit(grid, level, host->me),
                              .ranks = ranks};
        for (int member = 0; member < host->size; member++) {
            if (groups->of[level][member] != groups->of[level][host->me] ||
                !are_teammates(grid, level, host->me, member))
                continue;
            ranks[grid_digit(grid, level, member)] = team_rank(host, member);
            team->size++;
        }
        if (team->size && !team_share_memory(team, first_number + level)) return false;
    }
    return true;
}

bool grid_make(const struct team *host, struct grid **grid, struct grid **fold_grid) {
    size_t members = (size_t)host->size, cells = GRID_LEVELS * members;
    int *table = allocate(2 * cells, sizeof *table, "a communicator's collectives");
    if (!table) return false;
    struct groups hardware = {.members = host->size}, folded = hardware;
    for (size_t level = 0; level < GRID_LEVELS; level++) {
        hardware.of[level] = table + level * members;
        folded.of[level] = hardware.of[level] + cells;
    }
    bool has_levels = grid_has_levels(host), seated = has_levels && follows_hardware(host);
    if (seated) group_by_hardware(host, &hardware);
    for (int level = 0, most = 1; !level || most < host->size; level++) {
        most = seated ? largest_group(&hardware, level) : has_levels ? most * fan_in() : host->size;
        if (!seated && (2 * most > host->size || level == GRID_LEVELS - 1)) most = host->size;
        group_by_fold(&folded, most);
    }
    bool differ = seated && (hardware.levels != folded.levels ||
                             memcmp(table, table + cells,
                                    (size_t)folded.levels * members * sizeof *table) != 0);
    bool made = build(host, &folded, 0, fold_grid) &&
                (!differ || build(host, &hardware, GRID_LEVELS, grid));
    if (!differ) *grid = *fold_grid;
    free(table);
    return made;
}

void grid_free(struct grid *grid) {
    for (int level = 0; grid && level < grid->levels; level++)
        team_free_channels(&grid->teams[level]);
    free(grid);
}
