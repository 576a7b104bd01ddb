/* What every object behind an MPI handle starts with: a stable index and a reference count. */
#pragma once

#include "base/compiler.h"

enum object_kind {
    OBJECT_COMM,
    OBJECT_GROUP,
    OBJECT_DATATYPE,
    OBJECT_OP,
    OBJECT_INFO,
    OBJECT_ERRHANDLER,
    OBJECT_KEYVAL,
    OBJECT_REQUEST,
    OBJECT_MESSAGE,
    OBJECT_WINDOW,
    OBJECT_FILE,
    OBJECT_SESSION,
    OBJECT_KINDS
};

/* Indexes below this are left to predefined objects, which are static and are in no table. */
enum { OBJECT_FIRST_INDEX = 4096 };

/* See engine/endpoint.h. Most objects belong to them all, and some that never change to none. */
enum { ENDPOINTS = 16, ALL_ENDPOINTS = ENDPOINTS, NO_ENDPOINT };

/* The first member of its object, so a pointer to one is a pointer to the other. */
struct object {
    uint32_t index; /* Unique within the kind. MPICH's handles and Fortran's are made from it. */
    uint8_t kind;
    uint8_t endpoint; /* Whose lock guards it. */
    size_t references;
    void (*destroy)(struct object *object); /* Runs when the last reference goes. */
};

/* For a static object. Its index is the value of its handle in the standard ABI (0x101 for
 * MPI_COMM_WORLD), and it is never destroyed. */
#define OBJECT_PREDEFINED(object_kind, handle) \
    { .index = (handle), .kind = (object_kind), .references = SIZE_MAX / 2 }

/* A thread may look up a handle while another makes an object, so an array of slots that has been
 * outgrown is kept. */
struct object_table {
    struct object **slots; /* By index less OBJECT_FIRST_INDEX; NULL where free. */
    uint32_t *free_slots;
    uint32_t used, free_count, capacity;
};

extern INTERNAL struct object_table object_tables[OBJECT_KINDS];

/* Gives the object an index and one reference. Fails with SL_ERR_NO_MEM. */
int object_init(struct object *object, enum object_kind kind, void (*destroy)(struct object *));

/* Gives the index back. A destroy function calls this before it frees the memory. */
void object_forget(struct object *object);

/* A zeroed object on the heap, with one reference. NULL, with the cause recorded, on failure. */
void *object_new(size_t bytes, enum object_kind kind, void (*destroy)(struct object *));

/* The last step of such an object's destroy function, or all of it. */
void object_delete(struct object *object);

/* Frees the tables of kinds that have no object left. */
void object_tables_trim(void);

/* The object with this index, or NULL. Does not find predefined objects. */
static inline struct object *object_at(enum object_kind kind, uint32_t index) {
    uint32_t slot = index - OBJECT_FIRST_INDEX;
    if (slot >= __atomic_load_n(&object_tables[kind].used, __ATOMIC_ACQUIRE)) return NULL;
    return __atomic_load_n(&object_tables[kind].slots, __ATOMIC_ACQUIRE)[slot];
}

static inline bool object_is_predefined(const struct object *object) {
    return object->index < OBJECT_FIRST_INDEX;
}

static inline void object_retain(struct object *object) {
    object->references++;
}

static inline void object_release(struct object *object) {
    if (--object->references == 0) object->destroy(object);
}

/* Has an object with no reference left destroyed as deferred work. */
void object_destroy_later(struct object *object);

/* For datatypes and operations, which threads on different endpoints use at once. */
static inline void object_retain_shared(struct object *object) {
    __atomic_add_fetch(&object->references, 1, __ATOMIC_RELAXED);
}

void object_release_shared(struct object *object);

/* Adds to the error last recorded which objects have piled up, if any have. */
void objects_blame_for_shortage(void);
