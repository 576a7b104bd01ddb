/* Hands out parts of a range by the buddy system. It keeps only the books, in private memory. A
 * part's size is rounded up to a power of two, and its offset is a multiple of that. */
#pragma once

#include "base/compiler.h"

/* Set the two sizes, which are powers of two, and leave the rest zeroed. */
struct buddy {
    size_t bytes, smallest;
    /* A binary tree in order, from 1, so a node's lowest set bit counts its leaves. Each entry says
     * by how many halvings the largest free part beneath it falls short of the whole, so zeroes
     * mean that all is free. The root moves up on demand, so a few parts touch one page. */
    uint8_t *shortfall;
    size_t root;
};

/* False if there is no room, or no memory for the books. */
bool buddy_take(struct buddy *buddy, size_t bytes, size_t *offset);
void buddy_return(struct buddy *buddy, size_t offset, size_t bytes);

/* Frees the books, and with them every part. */
void buddy_clear(struct buddy *buddy);
