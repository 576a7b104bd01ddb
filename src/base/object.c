#include "base/object.h"

#include "base/deferred.h"
#include "base/error.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* MPICH's handles leave 26 bits for the index, and one more is won from their kind field. */
enum { FIRST_CAPACITY = 64, MAX_CAPACITY = (1 << 27) - OBJECT_FIRST_INDEX };

struct object_table object_tables[OBJECT_KINDS];

static const char *const plural_names[OBJECT_KINDS] = {
    [OBJECT_COMM] = "communicators",
    [OBJECT_GROUP] = "groups",
    [OBJECT_DATATYPE] = "datatypes",
    [OBJECT_OP] = "operations",
    [OBJECT_INFO] = "info objects",
    [OBJECT_ERRHANDLER] = "error handlers",
    [OBJECT_KEYVAL] = "attribute keys",
    [OBJECT_REQUEST] = "requests",
    [OBJECT_MESSAGE] = "matched messages",
    [OBJECT_WINDOW] = "windows",
    [OBJECT_FILE] = "files",
    [OBJECT_SESSION] = "sessions",
};

/* Threads on different endpoints make requests at once. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* The word before an array of slots holds the array that it replaced. */
static bool grow(struct object_table *table) {
    size_t capacity = min_size(max_size(FIRST_CAPACITY, 2 * (size_t)table->capacity), MAX_CAPACITY);
    if (capacity == table->capacity) return false;
    uint32_t *free_slots = reallocarray(table->free_slots, capacity, sizeof *free_slots);
    if (!free_slots) return false;
    table->free_slots = free_slots;
    void **slots = reallocarray(NULL, capacity + 1, sizeof *slots);
    if (!slots) return false;
    *slots++ = table->slots;
    if (table->used) memcpy(slots, table->slots, table->used * sizeof *slots);
    __atomic_store_n(&table->slots, (struct object **)slots, __ATOMIC_RELEASE);
    table->capacity = (uint32_t)capacity;
    return true;
}

static bool take_slot(struct object_table *table, struct object *object) {
    if (!table->free_count && table->used == table->capacity && !grow(table)) return false;
    uint32_t slot = table->free_count ? table->free_slots[--table->free_count] : table->used;
    object->index = slot + OBJECT_FIRST_INDEX;
    table->slots[slot] = object;
    if (slot == table->used) __atomic_store_n(&table->used, slot + 1, __ATOMIC_RELEASE);
    return true;
}

int object_init(struct object *object, enum object_kind kind, void (*destroy)(struct object *)) {
    *object = (struct object){
        .kind = kind, .endpoint = ALL_ENDPOINTS, .references = 1, .destroy = destroy};
    bool shared = deferred_work.needed;
    if (shared) pthread_mutex_lock(&mutex);
    bool taken = take_slot(&object_tables[kind], object);
    if (shared) pthread_mutex_unlock(&mutex);
    if (taken) return SL_SUCCESS;
    return FAIL(SL_ERR_NO_MEM, "out of memory with %u %s alive; free those no longer needed",
                object_tables[kind].used, plural_names[kind]);
}

static void release(void *object) {
    object_release(object);
}

void object_destroy_later(struct object *object) {
    object->references = 1;
    defer(release, object);
}

NOINLINE void object_release_shared(struct object *object) {
    if (!__atomic_sub_fetch(&object->references, 1, __ATOMIC_ACQ_REL)) object_destroy_later(object);
}

void objects_blame_for_shortage(void) {
    enum { MANY = 1000 };
    uint32_t most = MANY - 1;
    const char *name = NULL;
    for (int kind = 0; kind < OBJECT_KINDS; kind++) {
        uint32_t alive = object_tables[kind].used - object_tables[kind].free_count;
        if (alive > most) most = alive, name = plural_names[kind];
    }
    if (name)
        error_record("%s, with %u %s alive; free those no longer needed", error_detail(), most,
                     name);
}

void object_forget(struct object *object) {
    struct object_table *table = &object_tables[object->kind];
    uint32_t slot = object->index - OBJECT_FIRST_INDEX;
    bool shared = deferred_work.needed;
    if (shared) pthread_mutex_lock(&mutex);
    table->slots[slot] = NULL;
    table->free_slots[table->free_count++] = slot;
    if (shared) pthread_mutex_unlock(&mutex);
}

void *object_new(size_t bytes, enum object_kind kind, void (*destroy)(struct object *)) {
    /* Not calloc, which skips malloc's cache. */
    struct object *object = allocate_bytes(bytes, plural_names[kind]);
    if (!object) return NULL;
    memset(object, 0, bytes);
    if (!object_init(object, kind, destroy)) return object;
    free(object);
    return NULL;
}

void object_delete(struct object *object) {
    object_forget(object);
    free(object);
}

void object_tables_trim(void) {
    for (struct object_table *table = object_tables; table < object_tables + OBJECT_KINDS;
         table++) {
        if (table->free_count != table->used) continue;
        for (void **slots = (void **)table->slots, **older; slots; slots = older) {
            older = slots[-1];
            free(slots - 1);
        }
        free(table->free_slots);
        *table = (struct object_table){0};
    }
}
