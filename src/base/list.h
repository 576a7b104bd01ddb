/* Intrusive, circular, doubly linked lists. A node that is in no list points to itself. */
#pragma once

#include "base/compiler.h"

struct list {
    struct list *next, *previous;
};

#define LIST_INIT(name) \
    { &(name), &(name) }

/* The body may remove `node`, and no other. */
#define LIST_FOR_EACH(node, head)                                                     \
    for (struct list *node = (head)->next, *node##_next = node->next; node != (head); \
         node = node##_next, node##_next = node->next)

/* NULL at the end. */
static inline void *list_item(const struct list *head, struct list *node, size_t offset) {
    return node == head ? NULL : (char *)node - offset;
}

/* For a list of structures that `member` links. The first is NULL if it is empty. */
#define LIST_FIRST(type, head, member) \
    ((type *)list_item(head, (head)->next, offsetof(type, member)))
#define LIST_FOR_EACH_ITEM(type, item, head, member)                                         \
    for (__typeof__(type) *(item) = LIST_FIRST(type, head, member), *item##_next;            \
         (item) &&                                                                           \
         (item##_next = list_item(head, (item)->member.next, offsetof(type, member)), true); \
         (item) = item##_next)

static inline void list_init(struct list *list) {
    list->next = list->previous = list;
}

static inline bool list_empty(const struct list *list) {
    return list->next == list;
}

static inline void list_append(struct list *list, struct list *node) {
    node->next = list;
    node->previous = list->previous;
    list->previous->next = node;
    list->previous = node;
}

static inline void list_remove(struct list *node) {
    node->previous->next = node->next;
    node->next->previous = node->previous;
    list_init(node);
}

static inline void *list_pop(struct list *head, size_t offset) {
    struct list *node = head->next;
    if (node == head) return NULL;
    head->next = node->next;
    node->next->previous = head;
    list_init(node);
    return (char *)node - offset;
}

/* Takes out each item before the body has it, and so may be given more meanwhile. */
#define LIST_DRAIN(type, item, head, member) \
    for (__typeof__(type) *(item); ((item) = list_pop(head, offsetof(type, member)));)

/* Gives a fresh head all of another's items. */
static inline void list_move(struct list *to, struct list *from) {
    list_append(from, to);
    list_remove(from);
}
