/* Attributes as Fortran sees them: integers, where C has pointers. */
#include "abi/attributes.h"

#include "abi/error_codes.h"
#include "abi/fortran/support/handles.h"
#include "abi/wrapper.h"

union value {
    MPI_Aint address;
    int integer;
};

static enum attribute_language language_of(bool wide) {
    return wide ? ATTRIBUTE_FORTRAN_ADDRESS : ATTRIBUTE_FORTRAN_INTEGER;
}

static union value value_for(const struct keyval_callbacks *callbacks, intptr_t value) {
    if (callbacks->language == ATTRIBUTE_FORTRAN_ADDRESS) return (union value){.address = value};
    return (union value){.integer = (int)value};
}

static int call_copy(const struct keyval_callbacks *callbacks, struct object *owner, int key,
                     intptr_t value, intptr_t *copy, bool *keep) {
    typedef void copier(int *owner, int *key, void *state, void *in, void *out, int *flag, int *);
    int handle = number_of_object(owner), flag = false, code = MPI_SUCCESS;
    union value state = value_for(callbacks, callbacks->extra_state);
    union value in = value_for(callbacks, value), out = {0};
    ((copier *)callbacks->copy_function)(&handle, &key, &state, &in, &out, &flag, &code);
    *copy = callbacks->language == ATTRIBUTE_FORTRAN_ADDRESS ? out.address : out.integer;
    *keep = flag;
    return error_of_callback("attribute copy", code);
}

static int call_delete(const struct keyval_callbacks *callbacks, struct object *owner, int key,
                       intptr_t value) {
    typedef void deleter(int *owner, int *key, void *value, void *state, int *code);
    int handle = number_of_object(owner), code = MPI_SUCCESS;
    union value state = value_for(callbacks, callbacks->extra_state);
    union value old = value_for(callbacks, value);
    ((deleter *)callbacks->delete_function)(&handle, &key, &old, &state, &code);
    return error_of_callback("attribute delete", code);
}

int sluice_create_keyval(const char *name, enum object_kind kind, bool wide, procedure *copy,
                         procedure *delete, int *key, MPI_Aint extra_state) {
    const struct keyval_callbacks callbacks = {
        .call_copy = copy ? call_copy : keyval_copy_as_is,
        .call_delete = call_delete,
        .copy_function = copy,
        .delete_function = delete,
        .extra_state = extra_state,
        .language = language_of(wide),
    };
    call_enter(name, false);
    int error = check_running();
    if (!error) error = keyval_create(kind, &callbacks, key);
    return call_end(error, name, NULL);
}

static int find_owner(enum object_kind kind, int number, struct object **owner) {
    *owner = object_of_number(kind, number);
    int error = check_running();
    if (error) return error;
    if (kind == OBJECT_COMM) return check_live_comm("comm", comm_fromint(number), (void *)*owner);
    if (kind == OBJECT_WINDOW) return check_win("win", win_fromint(number), (void *)*owner);
    return check_datatype("datatype", datatype_fromint(number), (void *)*owner);
}

int sluice_set_attr(const char *name, enum object_kind kind, bool wide, int owner, int key,
                    MPI_Aint value) {
    struct object *object;
    call_enter(name, false);
    int error = find_owner(kind, owner, &object);
    if (!error) error = attribute_set(object, keyval_in(key), value, language_of(wide));
    return call_end(error, name, object);
}

int sluice_get_attr(const char *name, enum object_kind kind, bool wide, int owner, int key,
                    void *value, int *found) {
    struct object *object;
    intptr_t stored;
    call_enter(name, false);
    attributes_publish();
    int error = find_owner(kind, owner, &object);
    if (!error) error = attribute_get(object, keyval_in(key), &stored, found, language_of(wide));
    if (!error && *found) {
        if (key == MPI_WIN_CREATE_FLAVOR) stored = flavor_out((int)stored);
        if (key == MPI_WIN_MODEL) stored = model_out((int)stored);
        if (wide)
            *(MPI_Aint *)value = stored;
        else
            *(int *)value = (int)stored;
    }
    return call_end(error, name, object);
}
