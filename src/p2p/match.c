#include "p2p/match.h"

/* Up to this length, walking a queue is quicker than indexing it. */
enum { SHALLOW = 8 };

struct match_queue posted_queue = {.order = LIST_INIT(posted_queue.order)};
struct match_queue unexpected_queue = {.order = LIST_INIT(unexpected_queue.order)};
uint64_t posted_total, posted_dated;

static size_t indexed_receives[PATTERN_SHAPES];

static struct posted *posted_at(struct list *node) {
    return CONTAINER_OF(node, struct posted, order);
}

static struct unexpected *unexpected_at(struct list *node) {
    return CONTAINER_OF(node, struct unexpected, order);
}

void posted_date_new(void) {
    struct list *end = &posted_queue.order;
    for (struct list *node = end->previous; node != end && posted_at(node)->number > posted_dated;
         node = node->previous)
        posted_at(node)->date = clock_date();
    posted_dated = posted_total;
}

/* Indexed entries are always the oldest, so those still to do are at the end. */
static void index_new_receives(void) {
    struct list *end = &posted_queue.order, *node = end;
    while (node->previous != end && !posted_at(node->previous)->indexed) node = node->previous;
    for (; node != end; node = node->next) {
        struct posted *posted = posted_at(node);
        index_append(&posted_queue.index, posted->pattern, &posted->same_pattern);
        indexed_receives[pattern_shape(posted->pattern)]++;
        posted->indexed = true;
    }
}

struct posted *posted_search(struct envelope message) {
    if (posted_queue.length <= SHALLOW) {
        LIST_FOR_EACH (node, &posted_queue.order)
            if (pattern_fits(posted_at(node)->pattern, message)) return posted_at(node);
        return NULL;
    }
    index_new_receives();
    struct posted *oldest = NULL;
    for (int shape = 0; shape < PATTERN_SHAPES; shape++) {
        if (!indexed_receives[shape]) continue;
        struct list *node = index_oldest(&posted_queue.index, pattern_of(message, shape));
        if (!node) continue;
        struct posted *posted = CONTAINER_OF(node, struct posted, same_pattern);
        if (!oldest || posted->number < oldest->number) oldest = posted;
    }
    return oldest;
}

void posted_unindex(struct posted *posted) {
    index_remove(&posted_queue.index, posted->pattern, &posted->same_pattern);
    indexed_receives[pattern_shape(posted->pattern)]--;
}

static void index_new_messages(int shape) {
    struct list *end = &unexpected_queue.order, *node = end;
    while (node->previous != end && !(unexpected_at(node->previous)->indexed_shapes & 1 << shape))
        node = node->previous;
    for (; node != end; node = node->next) {
        struct unexpected *unexpected = unexpected_at(node);
        index_append(&unexpected_queue.index, pattern_of(unexpected->envelope, shape),
                     &unexpected->same_pattern[shape]);
        unexpected->indexed_shapes |= (uint8_t)(1 << shape);
    }
}

struct unexpected *unexpected_search(struct envelope pattern) {
    if (unexpected_queue.length <= SHALLOW) {
        LIST_FOR_EACH (node, &unexpected_queue.order)
            if (pattern_fits(pattern, unexpected_at(node)->envelope)) return unexpected_at(node);
        return NULL;
    }
    int shape = pattern_shape(pattern);
    index_new_messages(shape);
    struct list *node = index_oldest(&unexpected_queue.index, pattern);
    return node ? CONTAINER_OF(node - shape, struct unexpected, same_pattern) : NULL;
}

void unexpected_unindex(struct unexpected *unexpected) {
    for (int shape = 0; shape < PATTERN_SHAPES; shape++)
        if (unexpected->indexed_shapes & 1 << shape)
            index_remove(&unexpected_queue.index, pattern_of(unexpected->envelope, shape),
                         &unexpected->same_pattern[shape]);
}

static void empty(struct match_queue *queue) {
    index_clear(&queue->index, NULL);
    list_init(&queue->order);
    queue->length = 0;
}

void match_close(void) {
    empty(&posted_queue);
    empty(&unexpected_queue);
    for (int shape = 0; shape < PATTERN_SHAPES; shape++) indexed_receives[shape] = 0;
}
