#include "abi/attributes.h"

#include "abi/error_codes.h"

void attributes_publish(void) {
    predefined_attributes.host = MPI_PROC_NULL;
    predefined_attributes.io = MPI_ANY_SOURCE;
    predefined_attributes.last_used_code = error_last_used();
}

/* In each interface, datatypes and windows have handles of the same form as communicators. */
static int call_copy(const struct keyval_callbacks *callbacks, struct object *owner, int key,
                     intptr_t value, intptr_t *copy, bool *keep) {
    int flag = false;
    void *made = NULL;
    int code = ((MPI_Comm_copy_attr_function *)callbacks->copy_function)(
        (MPI_Comm)handle_of_object(owner), key, (void *)callbacks->extra_state, (void *)value,
        &made, &flag);
    *copy = (intptr_t)made;
    *keep = flag;
    return error_of_callback("attribute copy", code);
}

static int call_delete(const struct keyval_callbacks *callbacks, struct object *owner, int key,
                       intptr_t value) {
    int code = ((MPI_Comm_delete_attr_function *)callbacks->delete_function)(
        (MPI_Comm)handle_of_object(owner), key, (void *)value, (void *)callbacks->extra_state);
    return error_of_callback("attribute delete", code);
}

int abi_create_keyval(enum object_kind target, callback *copy, callback *delete, int *key,
                      void *extra_state) {
    struct keyval_callbacks callbacks = {
        .call_copy = copy ? call_copy : NULL,
        .call_delete = delete ? call_delete : NULL,
        .copy_function = copy,
        .delete_function = delete,
        .extra_state = (intptr_t)extra_state,
        .language = ATTRIBUTE_C,
    };
    if (copy == (callback *)MPI_COMM_DUP_FN) callbacks.call_copy = keyval_copy_as_is;
    return keyval_create(target, &callbacks, key);
}

/* The program gets a pointer to the value, so the translation needs a place that lasts. */
static const int *lasting(int value) {
    static const int values[] = {MPI_WIN_FLAVOR_CREATE,  MPI_WIN_FLAVOR_ALLOCATE,
                                 MPI_WIN_FLAVOR_DYNAMIC, MPI_WIN_FLAVOR_SHARED,
                                 MPI_WIN_UNIFIED,        MPI_WIN_SEPARATE};
    size_t i = 0;
    while (i < COUNT_OF(values) - 1 && values[i] != value) i++;
    return &values[i];
}

int abi_get_attr(struct object *owner, int key, void **value, int *found) {
    intptr_t stored;
    attributes_publish();
    int error = attribute_get(owner, key, &stored, found, ATTRIBUTE_C);
    if (error || !*found) return error;
    if (key == SL_WIN_CREATE_FLAVOR) stored = (intptr_t)lasting(flavor_out(*(int *)stored));
    if (key == SL_WIN_MODEL) stored = (intptr_t)lasting(model_out(*(int *)stored));
    *value = (void *)stored;
    return SL_SUCCESS;
}
