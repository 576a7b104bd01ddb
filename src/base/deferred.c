#include "base/deferred.h"

#include "base/memory.h"

#include <stdlib.h>

struct deferred_item {
    struct deferred_item *next;
    void (*function)(void *), *argument;
};

struct deferred_work deferred_work;

void defer(void (*function)(void *), void *argument) {
    if (deferred_work.needed)
        defer_anyway(function, argument);
    else
        function(argument);
}

void defer_anyway(void (*function)(void *), void *argument) {
    struct deferred_item *item = must_allocate_bytes(sizeof *item, "deferred work");
    *item = (struct deferred_item){deferred_work.newest, function, argument};
    while (!atomic_compare_exchange_weak(&deferred_work.newest, &item->next, item)) continue;
}

void deferred_run(void) {
    while (deferred_pending()) {
        struct deferred_item *item = deferred_work.newest;
        if (!atomic_compare_exchange_weak(&deferred_work.newest, &item, item->next)) continue;
        item->function(item->argument);
        free(item);
    }
}
