/* An array with holes, and a Fenwick tree that counts the items in it. Places count from 1. */
#include "base/indexed_list.h"

#include <stdlib.h>

struct indexed_slot {
    size_t *item;   /* NULL in a hole. */
    size_t counted; /* The items in the last `reach(place)` slots, up to this one. */
};

static size_t reach(size_t place) {
    return place & -place;
}

static void put_last(struct indexed_list *list, size_t *item) {
    size_t place = *item = ++list->used, counted = 1;
    for (size_t back = 1; back < reach(place); back *= 2)
        counted += list->slots[place - back].counted;
    list->slots[place] = (struct indexed_slot){item, counted};
}

/* Closes the holes, and leaves at least as much room again as is filled. */
static bool make_room(struct indexed_list *list) {
    size_t capacity = max_size(2 * list->count + 8, list->used), used = list->used;
    struct indexed_slot *slots = reallocarray(list->slots, capacity + 1, sizeof *slots);
    if (!slots) return false;
    list->slots = slots;
    list->capacity = capacity;
    list->used = 0;
    for (size_t place = 1; place <= used; place++)
        if (slots[place].item) put_last(list, slots[place].item);
    return true;
}

bool indexed_list_append(struct indexed_list *list, size_t *item) {
    if (list->used == list->capacity && !make_room(list)) return false;
    put_last(list, item);
    list->count++;
    return true;
}

void indexed_list_remove(struct indexed_list *list, const size_t *item) {
    list->slots[*item].item = NULL;
    list->count--;
    for (size_t place = *item; place <= list->used; place += reach(place))
        list->slots[place].counted--;
}

size_t *indexed_list_at(const struct indexed_list *list, size_t number) {
    size_t passed = 0;
    for (size_t step = (size_t)1 << (63 - __builtin_clzll(list->used)); step; step /= 2) {
        if (passed + step > list->used || list->slots[passed + step].counted > number) continue;
        passed += step;
        number -= list->slots[passed].counted;
    }
    return list->slots[passed + 1].item;
}

void indexed_list_clear(struct indexed_list *list) {
    free(list->slots);
    *list = (struct indexed_list){0};
}
