/* An array with holes, and a Fenwick tree that counts the items in it. Places count from 1. */
#include "base/sequence.h"

#include <stdlib.h>

struct sequence_slot {
    size_t *item;   /* NULL in a hole. */
    size_t counted; /* The items in the last `reach(place)` slots, up to this one. */
};

static size_t reach(size_t place) {
    return place & -place;
}

static void put_last(struct sequence *sequence, size_t *item) {
    size_t place = *item = ++sequence->used, counted = 1;
    for (size_t back = 1; back < reach(place); back *= 2)
        counted += sequence->slots[place - back].counted;
    sequence->slots[place] = (struct sequence_slot){item, counted};
}

/* Closes the holes, and leaves at least as much room again as is filled. */
static bool make_room(struct sequence *sequence) {
    size_t capacity = max_size(2 * sequence->count + 8, sequence->used), used = sequence->used;
    struct sequence_slot *slots = reallocarray(sequence->slots, capacity + 1, sizeof *slots);
    if (!slots) return false;
    sequence->slots = slots;
    sequence->capacity = capacity;
    sequence->used = 0;
    for (size_t place = 1; place <= used; place++)
        if (slots[place].item) put_last(sequence, slots[place].item);
    return true;
}

bool sequence_append(struct sequence *sequence, size_t *item) {
    if (sequence->used == sequence->capacity && !make_room(sequence)) return false;
    put_last(sequence, item);
    sequence->count++;
    return true;
}

void sequence_remove(struct sequence *sequence, const size_t *item) {
    sequence->slots[*item].item = NULL;
    sequence->count--;
    for (size_t place = *item; place <= sequence->used; place += reach(place))
        sequence->slots[place].counted--;
}

size_t *sequence_at(const struct sequence *sequence, size_t number) {
    size_t passed = 0;
    for (size_t step = (size_t)1 << (63 - __builtin_clzll(sequence->used)); step; step /= 2) {
        if (passed + step > sequence->used || sequence->slots[passed + step].counted > number)
            continue;
        passed += step;
        number -= sequence->slots[passed].counted;
    }
    return sequence->slots[passed + 1].item;
}

void sequence_clear(struct sequence *sequence) {
    free(sequence->slots);
    *sequence = (struct sequence){0};
}
