/* Both matching queues give the answers of a plain list, at every depth. */
#include "p2p/match.h"
#include "unit/unit.h"

enum { ENTRIES = 600, STEPS = 60000 };

/* Entries in the order in which they were added. */
struct plain_list {
    int entries[ENTRIES], length;
    bool queued[ENTRIES];
};

static uint64_t seed;
static struct match_queues queues;

static struct envelope random_message(int variety) {
    return (struct envelope){(uint64_t)random_below(&seed, 2) << 40, random_below(&seed, 3),
                             random_below(&seed, variety)};
}

static struct envelope random_pattern(int variety) {
    return pattern_of(random_message(variety),
                      random_below(&seed, 4) ? 0 : random_below(&seed, PATTERN_SHAPES));
}

/* The queue swells and drains in turn, so that it crosses the depth where indexing starts. */
static int entry_to_add(struct plain_list *list, int step) {
    int entry = random_below(&seed, ENTRIES);
    if (list->queued[entry] || random_below(&seed, 10) >= (step / 3000 % 2 ? 1 : 7)) return -1;
    list->queued[entry] = true;
    return list->entries[list->length++] = entry;
}

static void remove_at(struct plain_list *list, int place) {
    list->queued[list->entries[place]] = false;
    for (list->length--; place < list->length; place++)
        list->entries[place] = list->entries[place + 1];
}

static void check_receives(int variety) {
    static struct posted receives[ENTRIES];
    struct plain_list list = {0};
    for (int step = 0; step < STEPS; step++) {
        int entry = entry_to_add(&list, step), place = 0;
        if (entry >= 0) {
            receives[entry].pattern = random_pattern(variety);
            posted_add(&queues, &receives[entry]);
            continue;
        }
        struct envelope message = random_message(variety);
        while (place < list.length && !pattern_fits(receives[list.entries[place]].pattern, message))
            place++;
        assert_ptr_equal(posted_find(&queues, message),
                         place < list.length ? &receives[list.entries[place]] : NULL);
        if (place == list.length && list.length)
            place = random_below(&seed, 2 * list.length); /* Cancels. */
        if (place >= list.length) continue;
        posted_remove(&queues, &receives[list.entries[place]]);
        remove_at(&list, place);
    }
    match_close(&queues);
}

static void check_messages(int variety) {
    static struct unexpected messages[ENTRIES];
    struct plain_list list = {0};
    for (int step = 0; step < STEPS; step++) {
        int entry = entry_to_add(&list, step), place = 0;
        if (entry >= 0) {
            messages[entry].envelope = random_message(variety);
            unexpected_add(&queues, &messages[entry]);
            continue;
        }
        struct envelope pattern = random_pattern(variety);
        while (place < list.length &&
               !pattern_fits(pattern, messages[list.entries[place]].envelope))
            place++;
        assert_ptr_equal(unexpected_find(&queues, pattern),
                         place < list.length ? &messages[list.entries[place]] : NULL);
        if (place == list.length || !random_below(&seed, 4)) continue; /* Only a probe. */
        unexpected_remove(&queues, &messages[list.entries[place]]);
        remove_at(&list, place);
    }
    match_close(&queues);
}

TEST(a_message_finds_the_oldest_receive) {
    check_receives(2);
    check_receives(200);
}

TEST(a_receive_finds_the_oldest_message) {
    check_messages(2);
    check_messages(200);
}

int main(void) {
    seed = random_seed();
    match_open(&queues);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_finds_the_oldest_receive),
        cmocka_unit_test(a_receive_finds_the_oldest_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
