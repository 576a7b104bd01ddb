#include "comm/attribute.h"

#include "base/error.h"
#include "base/list.h"
#include "base/memory.h"
#include "base/tree.h"
#include "datatype/datatype.h"
#include "engine/lock.h"

#include <limits.h>
#include <stdlib.h>

struct keyval {
    struct object object; /* The program holds one reference, and each attribute another. */
    enum object_kind target;
    bool freed;
    struct keyval_callbacks callbacks;
};

/* An owner has this only while it has any. */
struct attributes {
    struct list order; /* Oldest first. */
    void *by_key;      /* A search tree. */
};

struct attribute {
    uint64_t key;
    struct list order;
    struct keyval *keyval; /* NULL for a predefined key. */
    enum attribute_language language;
    intptr_t value;
    int short_value; /* What C points at when Fortran set a plain INTEGER. */
};

struct predefined_attributes predefined_attributes = {
    .tag_ub = INT_MAX,
    .io = SL_ANY_SOURCE,
    .host = SL_PROC_NULL,
    .last_used_code = SL_ERR_LASTCODE,
};

static const char *const target_names[OBJECT_KINDS] = {
    [OBJECT_COMM] = "communicators",
    [OBJECT_DATATYPE] = "datatypes",
    [OBJECT_WINDOW] = "windows",
};

static struct attributes **set_of(struct object *owner) {
    return owner->kind == OBJECT_DATATYPE ? &((struct datatype *)owner)->attributes
                                          : &((struct attribute_owner *)owner)->attributes;
}

static struct attribute *find(struct object *owner, int key) {
    const struct attributes *set = *set_of(owner);
    return set ? tree_find(&set->by_key, key) : NULL;
}

static void drop_if_empty(struct attributes **set) {
    if (*set && (*set)->by_key) return;
    free(*set);
    *set = NULL;
}

static int *predefined_of_comm(int key) {
    switch (key) {
    case SL_TAG_UB: return &predefined_attributes.tag_ub;
    case SL_IO: return &predefined_attributes.io;
    case SL_HOST: return &predefined_attributes.host;
    case SL_WTIME_IS_GLOBAL: return &predefined_attributes.wtime_is_global;
    case SL_FT: return &predefined_attributes.survives;
    case SL_APPNUM: return &predefined_attributes.appnum;
    case SL_LASTUSEDCODE: return &predefined_attributes.last_used_code;
    case SL_UNIVERSE_SIZE: return &predefined_attributes.universe_size;
    default: return NULL;
    }
}

static bool is_predefined_of_window(int key) {
    return key >= SL_WIN_BASE && key <= SL_WIN_MODEL;
}

static int find_keyval(enum object_kind target, int key, struct keyval **keyval) {
    if (predefined_of_comm(key) || is_predefined_of_window(key))
        return FAIL(SL_ERR_KEYVAL, "the key is predefined: it can only be read, and only from %s",
                    target_names[predefined_of_comm(key) ? OBJECT_COMM : OBJECT_WINDOW]);
    *keyval = (struct keyval *)object_at(OBJECT_KEYVAL, (uint32_t)key);
    if (!*keyval) return FAIL(SL_ERR_KEYVAL, "the attribute key was never created, or was freed");
    if ((*keyval)->target != target)
        return FAIL(SL_ERR_KEYVAL, "attribute key %d was made for %s, not for %s", key,
                    target_names[(*keyval)->target], target_names[target]);
    return SL_SUCCESS;
}

int keyval_copy_as_is(const struct keyval_callbacks *callbacks, struct object *owner, int key,
                      intptr_t value, intptr_t *copy, bool *keep) {
    (void)callbacks, (void)owner, (void)key;
    *copy = value;
    *keep = true;
    return SL_SUCCESS;
}

int keyval_create(enum object_kind target, const struct keyval_callbacks *callbacks, int *key) {
    struct keyval *keyval = object_new(sizeof *keyval, OBJECT_KEYVAL, object_delete);
    if (!keyval) return SL_ERR_NO_MEM;
    keyval->target = target;
    keyval->callbacks = *callbacks;
    *key = (int)keyval->object.index;
    return SL_SUCCESS;
}

int keyval_free(enum object_kind target, int *key) {
    struct keyval *keyval;
    int error = find_keyval(target, *key, &keyval);
    if (error) return error;
    *key = SL_KEYVAL_INVALID;
    if (keyval->freed) return SL_SUCCESS; /* Programs written for MPICH count on this. */
    keyval->freed = true;
    object_release(&keyval->object);
    return SL_SUCCESS;
}

static intptr_t value_as(const struct attribute *attribute, enum attribute_language reader) {
    if (reader != ATTRIBUTE_C || attribute->language == ATTRIBUTE_C) return attribute->value;
    return attribute->language == ATTRIBUTE_FORTRAN_INTEGER ? (intptr_t)&attribute->short_value
                                                            : (intptr_t)&attribute->value;
}

static void discard(struct object *owner, struct attribute *attribute) {
    tdelete(attribute, &(*set_of(owner))->by_key, tree_compare);
    list_remove(&attribute->order);
    drop_if_empty(set_of(owner));
    if (attribute->keyval) object_release(&attribute->keyval->object);
    free(attribute);
}

/* The owner has no attribute with this key. */
static int insert(struct object *owner, int key, struct keyval *keyval, intptr_t value,
                  enum attribute_language language) {
    struct attributes **set = set_of(owner);
    if (!*set && (*set = allocate(1, sizeof **set, "attributes"))) list_init(&(*set)->order);
    struct attribute *attribute = *set ? allocate_bytes(sizeof *attribute, "attributes") : NULL;
    if (attribute) *attribute = (struct attribute){key, {0}, keyval, language, value, (int)value};
    if (!attribute || !tsearch(attribute, &(*set)->by_key, tree_compare)) {
        free(attribute);
        drop_if_empty(set);
        return FAIL(SL_ERR_NO_MEM, "out of memory for attributes");
    }
    if (keyval) object_retain(&keyval->object);
    list_append(&(*set)->order, &attribute->order);
    return SL_SUCCESS;
}

/* The callback may change the list, so it is searched afresh afterwards. Other threads may run
 * meanwhile only if the owner is ending, since they must never be given a value that is deleted. */
static int erase(struct object *owner, int key, bool owner_ends) {
    struct attribute *attribute = find(owner, key);
    if (!attribute) return SL_SUCCESS;
    if (attribute->keyval && attribute->keyval->callbacks.call_delete) {
        struct keyval_callbacks callbacks = attribute->keyval->callbacks;
        intptr_t value = value_as(attribute, callbacks.language);
        bool yielded = owner_ends && lock_yield_to_callback();
        int error = callbacks.call_delete(&callbacks, owner, key, value);
        lock_return_from_callback(yielded);
        if (error) return FAIL(error, "the delete callback of attribute key %d failed", key);
    }
    attribute = find(owner, key);
    if (attribute) discard(owner, attribute);
    return SL_SUCCESS;
}

int attribute_set(struct object *owner, int key, intptr_t value, enum attribute_language language) {
    struct keyval *keyval;
    int error = find_keyval(owner->kind, key, &keyval);
    if (error) return error;
    object_retain(&keyval->object);
    error = erase(owner, key, false);
    if (!error) error = insert(owner, key, keyval, value, language);
    object_release(&keyval->object);
    return error;
}

int attribute_preset(struct object *owner, int key, intptr_t value,
                     enum attribute_language language) {
    return insert(owner, key, NULL, value, language);
}

int attribute_get(struct object *owner, int key, intptr_t *value, int *found,
                  enum attribute_language language) {
    int *predefined = owner->kind == OBJECT_COMM ? predefined_of_comm(key) : NULL;
    if (predefined) {
        *value = language == ATTRIBUTE_C ? (intptr_t)predefined : *predefined;
        *found = true;
        return SL_SUCCESS;
    }
    const struct attribute *attribute = find(owner, key);
    *found = attribute != NULL;
    struct keyval *keyval;
    if (!attribute) return find_keyval(owner->kind, key, &keyval);
    *value = value_as(attribute, language);
    return SL_SUCCESS;
}

int attribute_delete(struct object *owner, int key) {
    struct keyval *keyval;
    int error = find_keyval(owner->kind, key, &keyval);
    return error ? error : erase(owner, key, false);
}

static int copy_one(struct object *from, int key, struct object *to) {
    const struct attribute *attribute = find(from, key);
    if (!attribute || !attribute->keyval || !attribute->keyval->callbacks.call_copy)
        return SL_SUCCESS;
    struct keyval *keyval = attribute->keyval;
    const struct keyval_callbacks *callbacks = &keyval->callbacks;
    /* A plain copy keeps its language, so it never points into the original. */
    enum attribute_language language =
        callbacks->call_copy == keyval_copy_as_is ? attribute->language : callbacks->language;
    intptr_t copy = 0;
    bool keep = false;
    object_retain(&keyval->object);
    int error =
        callbacks->call_copy(callbacks, from, key, value_as(attribute, language), &copy, &keep);
    if (error)
        error_record("the copy callback of attribute key %d failed", key);
    else if (keep)
        error = insert(to, key, keyval, copy, language);
    object_release(&keyval->object);
    return error;
}

/* Callbacks may change the list, so this goes by a snapshot of its keys, oldest first. */
int attribute_copy_all(struct object *from, struct object *to) {
    const struct attributes *set = *set_of(from);
    if (!set) return SL_SUCCESS;
    size_t count = 0, place = 0;
    LIST_FOR_EACH (node, &set->order) count++;
    int *keys = allocate(count, sizeof *keys, "attributes");
    if (!keys) return SL_ERR_NO_MEM;
    LIST_FOR_EACH (node, &set->order)
        keys[place++] = (int)CONTAINER_OF(node, struct attribute, order)->key;
    int error = SL_SUCCESS;
    for (size_t i = 0; i < count && !error; i++) error = copy_one(from, keys[i], to);
    free(keys);
    return error;
}

int attribute_delete_all(struct object *owner) {
    struct attributes **set = set_of(owner);
    int error = SL_SUCCESS;
    while (*set && !error)
        error = erase(
            owner, (int)CONTAINER_OF((*set)->order.previous, struct attribute, order)->key, true);
    return error;
}
