/* Bruck's all-to-all in any radix. A block has some distance to go, and covers one digit of it in
 * each round, together with the other blocks that have the same digit. A round in radix r takes r -
 * 1 messages, and moves nearly all the data.
 *
 * Distances count places. Their remainder by a host's ranks is covered first, so each message
 * between hosts carries what all of a host's ranks have for its receiver. If hosts are alike, that
 * remainder goes round the host, and no block crosses the network for it. */
#include "coll/plan.h"

/* One of the two parts of a distance. */
struct dimension {
    int size, radix;
};

/* Rounded up. */
static int root_of(int number, int degree) {
    for (int root = degree == 1 ? number : 2;; root++) {
        int64_t power = 1;
        for (int times = 0; times < degree && power < number; times++) power *= root;
        if (power >= number) return root;
    }
}

/* While a rank waits for a message, others keep the adapter busy, so only the longer time counts.
 */
struct prices {
    int64_t message, byte, shared_byte;
};

static int64_t price_of(struct prices prices, int messages, int64_t bytes) {
    int64_t own = messages * prices.message + bytes * prices.byte;
    return own > bytes * prices.shared_byte ? own : bytes * prices.shared_byte;
}

/* The cheapest radix for moving so many bytes among `size` ranks. */
static int64_t choose_radix(struct dimension *dimension, struct prices prices, int64_t bytes) {
    int64_t least = 0;
    for (int rounds = 1; rounds <= ceil_log2(dimension->size); rounds++) {
        int radix = root_of(dimension->size, rounds);
        int64_t cost = rounds * price_of(prices, radix - 1, bytes - bytes / radix);
        if (least && cost >= least) continue;
        least = cost;
        dimension->radix = radix;
    }
    return least;
}

/* Returns their cost, and gives that of sending each block by itself. */
static int64_t plan_dimensions(const struct coll_state *state, size_t bytes,
                               struct dimension dimensions[2], int64_t *direct) {
    const struct costs *far = state->all.costs, *near = state->grid ? state->host.costs : far;
    int ranks = state->all.size, local = state->placement.most;
    int64_t total = (int64_t)bytes * ranks;
    struct prices between = {far->message, far->byte, shared_byte_cost(far, local)};
    dimensions[0] = (struct dimension){local, 2};
    dimensions[1] = (struct dimension){(ranks + local - 1) / local, 2};
    *direct = (local - 1) * message_cost(near, bytes) +
              price_of(between, ranks - local, (int64_t)bytes * (ranks - local));
    return choose_radix(&dimensions[0], (struct prices){near->message, near->byte + COPY_COST, 0},
                        total) +
           choose_radix(&dimensions[1], between, total) + total * COPY_COST + 1;
}

bool bruck_is_cheaper(const struct coll_state *state, size_t bytes) {
    int64_t direct, cost = plan_dimensions(state, bytes, (struct dimension[2]){{0}}, &direct);
    return cost < direct;
}

struct exchange {
    struct collective *collective;
    const struct stage *stage;
    const struct placement *placement;
    struct dimension dimensions[2];
    size_t slot; /* The room for a block. If they vary, it begins with the block's length. */
    int *distances, *sorted, *ends; /* Of the blocks in the slots; the same for the next round. */
    char *held, *leaving, *arriving;
};

/* The rank that is so many places ahead, or with `sign` -1 behind. */
static int rank_at(const struct exchange *exchange, int distance, int sign) {
    const struct placement *placement = exchange->placement;
    int ranks = placement->ranks, local = placement->most;
    int place = placement_place(placement, exchange->stage->team->me);
    int round = placement->fewest == local ? distance % local : 0;
    place += (place + local + sign * round) % local - place % local;
    return placement_rank(placement, (place + ranks + sign * (distance - round)) % ranks);
}

static void put_block_in(const struct exchange *exchange, char *slot, int distance) {
    struct buffer block = block_at(&exchange->stage->from, rank_at(exchange, distance, 1));
    uint32_t length = (uint32_t)block.bytes;
    size_t head = exchange->stage->to.each ? sizeof length : 0;
    memcpy(slot, &length, head);
    block_copy(exchange->collective, buffer_of_bytes(slot + head, exchange->slot - head), block);
}

static void take_block_out(const struct exchange *exchange, const char *slot, int distance) {
    uint32_t length = (uint32_t)exchange->slot;
    size_t head = exchange->stage->to.each ? sizeof length : 0;
    memcpy(&length, slot, head);
    block_copy(exchange->collective,
               block_at(&exchange->stage->to, rank_at(exchange, distance, -1)),
               buffer_of_bytes(slot + head, length));
}

/* Which digit a round covers. */
struct digit {
    int unit, size, weight, radix;
};

/* Writes each distance's digit, and counts how many have a lower one. It counts up like an
 * odometer, since three divisions for each block would take longer than its copy. */
static void count_digits(struct digit digit, int ranks, int *digits, int *starts) {
    for (int value = 0; value <= digit.radix; value++) starts[value] = 0;
    for (int distance = 0, units = 0, part = 0, weights = 0, value = 0; distance < ranks;
         distance++) {
        starts[(digits[distance] = value) + 1]++;
        if (++units < digit.unit) continue;
        units = 0;
        if (++part == digit.size)
            part = weights = value = 0;
        else if (++weights == digit.weight && (weights = 0, ++value == digit.radix))
            value = 0;
    }
    for (int value = 0; value < digit.radix; value++) starts[value + 1] += starts[value];
}

/* Its radix is 0 after the last round. */
static struct digit digit_for(const struct dimension dimensions[2], int round) {
    for (int part = 0; part < 2; part++) {
        struct dimension each = dimensions[part];
        for (int64_t weight = 1; weight < each.size; weight *= each.radix)
            if (!round--)
                return (struct digit){part ? dimensions->size : 1, each.size, (int)weight,
                                      each.radix};
    }
    return (struct digit){0};
}

/* Sorts the slots by their digit. Each digit's are packed while the last one's are on their way. */
static void run_round(const struct exchange *exchange, struct digit digit, bool is_first) {
    int ranks = exchange->placement->ranks, *ends = exchange->ends, *order = ends + ranks + 1;
    size_t slot = exchange->slot;
    int *digits = order + ranks;
    count_digits(digit, ranks, digits, ends);
    for (int index = 0; index < ranks; index++) {
        int distance = is_first ? index : exchange->distances[index];
        int next = ends[digits[distance]]++;
        order[next] = index;
        exchange->sorted[next] = distance;
    }
    for (int turn = 1; turn <= digit.radix; turn++) {
        int value = turn % digit.radix, first = value ? ends[value - 1] : 0;
        int distance = value * digit.weight * digit.unit;
        char *run = (value ? exchange->leaving : exchange->arriving) + first * slot;
        size_t bytes = (size_t)(ends[value] - first) * slot;
        if (value && ends[value] > first)
            stage_receive(exchange->collective, exchange->stage,
                          buffer_of_bytes(exchange->arriving + first * slot, bytes),
                          rank_at(exchange, distance, -1));
        for (int index = first; index < ends[value]; index++) {
            char *room = run + (index - first) * slot;
            if (is_first)
                put_block_in(exchange, room, order[index]);
            else
                memcpy(room, exchange->held + order[index] * slot, slot);
        }
        if (value && ends[value] > first)
            stage_send(exchange->collective, exchange->stage, buffer_of_bytes(run, bytes),
                       rank_at(exchange, distance, 1));
    }
}

enum step alltoall_bruck(struct collective *collective, const struct stage *stage) {
    const struct coll_state *state = collective->state;
    struct exchange exchange = {.collective = collective,
                                .stage = stage,
                                .placement = &state->placement,
                                .slot =
                                    collective->at.total + (stage->to.each ? sizeof(uint32_t) : 0)};
    plan_dimensions(state, exchange.slot, exchange.dimensions, &(int64_t){0});
    size_t ranks = (size_t)state->all.size, total = ranks * exchange.slot;
    size_t tables = (5 * ranks + 1) * sizeof(int), turn = (size_t)collective->at.round % 2;
    char *workspace = stage_workspace(collective, tables + 3 * total);
    if (!workspace || collective->broken) return STEP_DONE;
    count_run(collective, RAN_BRUCK);
    exchange.distances = (int *)workspace + turn * ranks;
    exchange.sorted = (int *)workspace + !turn * ranks;
    exchange.ends = (int *)workspace + 2 * ranks;
    exchange.held = workspace + tables + turn * total;
    exchange.arriving = workspace + tables + !turn * total;
    exchange.leaving = workspace + tables + 2 * total;
    struct digit digit = digit_for(exchange.dimensions, collective->at.round);
    if (digit.radix) {
        run_round(&exchange, digit, !collective->at.round++);
        return STEP_AGAIN;
    }
    for (size_t index = 0; index < ranks; index++)
        take_block_out(&exchange, exchange.held + index * exchange.slot, exchange.distances[index]);
    return STEP_DONE;
}
