/* The registry of representations, and converting data to and from them. */
#include "io/representation.h"

#include "base/error.h"
#include "base/memory.h"
#include "datatype/buffer.h"
#include "datatype/external.h"
#include "datatype/recipe.h"
#include "datatype/signature.h"

#include <stdlib.h>
#include <string.h>

static const struct representation external32 = {.name = "external32"};
/* The standard leaves this one to us, and the native form is the quickest. */
static const struct representation internal = {.name = "internal"};
static struct representation *registered;

static bool look_up(const char *name, const struct representation **found) {
    for (*found = registered; *found; *found = (*found)->next)
        if (strcmp(name, (*found)->name) == 0) return true;
    if (strcasecmp(name, external32.name) == 0) *found = &external32;
    if (strcasecmp(name, internal.name) == 0) *found = &internal;
    return *found || strcasecmp(name, "native") == 0;
}

int representation_find(const char *name, const struct representation **representation) {
    if (look_up(name, representation)) return SL_SUCCESS;
    return FAIL(SL_ERR_UNSUPPORTED_DATAREP,
                "the representation \"%.128s\" is not \"native\", \"internal\", \"external32\" or "
                "a registered one",
                name);
}

const char *representation_name(const struct representation *representation) {
    return representation ? representation->name : "native";
}

bool representation_converts(const struct representation *representation) {
    return representation && representation != &internal;
}

int representation_register(const struct representation *description) {
    const struct representation *existing;
    size_t length = strlen(description->name);
    if (!length || length >= SL_MAX_DATAREP_STRING)
        return FAIL(SL_ERR_ARG, "the name has %zu characters, but needs from 1 to %d", length,
                    SL_MAX_DATAREP_STRING - 1);
    if (look_up(description->name, &existing))
        return FAIL(SL_ERR_DUP_DATAREP, "there is already a representation \"%s\"",
                    description->name);
    struct representation *copy = allocate_bytes(sizeof *copy + length + 1, "representations");
    if (!copy) return SL_ERR_NO_MEM;
    *copy = *description;
    copy->name = memcpy(copy + 1, description->name, length + 1);
    copy->next = registered;
    registered = copy;
    return SL_SUCCESS;
}

void representations_finalize(void) {
    while (registered) {
        struct representation *first = registered;
        registered = first->next;
        free(first);
    }
}

static int64_t elements_within(const struct datatype *type, size_t bytes) {
    return signature_measure(type, &(int64_t){(int64_t)bytes}, MEASURE_BYTES, MEASURE_ELEMENTS);
}

static size_t bytes_of(const struct datatype *type, int64_t elements) {
    return (size_t)signature_measure(type, &elements, MEASURE_ELEMENTS, MEASURE_BYTES);
}

size_t representation_native_bytes(const struct converted_array *array, size_t bytes) {
    return bytes_of(array->type, elements_within(array->stored_type, bytes));
}

static int copy_unconverted(const struct converted_array *array, size_t bytes, bool writing) {
    if (array->type->size != array->stored_type->size)
        return FAIL(SL_ERR_CONVERSION,
                    "the representation \"%s\" changes sizes, but has no conversion function",
                    array->representation->name);
    if (writing)
        datatype_pack(array->type, array->memory, 0, array->stored, bytes);
    else
        datatype_unpack(array->type, array->memory, 0, array->stored, bytes);
    return SL_SUCCESS;
}

static int convert_by_user(const struct converted_array *array, size_t bytes, bool writing) {
    const struct representation *representation = array->representation;
    void (*function)(void) = writing ? representation->write : representation->read;
    if (!function) return copy_unconverted(array, bytes, writing);
    int64_t elements = elements_within(array->stored_type, bytes);
    for (int64_t done = 0, step; done < elements; done += step) {
        step = representation->large || elements - done < INT_MAX ? elements - done : INT_MAX;
        char *stored = array->stored + bytes_of(array->stored_type, done);
        if (representation->trampolines->convert(representation, function, array->memory,
                                                 array->type, step, stored, done))
            return FAIL(SL_ERR_CONVERSION, "the %s function of the representation \"%s\" failed",
                        writing ? "write" : "read", representation->name);
    }
    return SL_SUCCESS;
}

/* The program's function must see the program's own type, and data laid out as that says. */
static int convert_in_a_copy(const struct converted_array *array, size_t bytes, bool writing) {
    struct converted_array plain = *array;
    struct span span;
    int64_t count = array->type->recipe->arguments[0];
    plain.type = array->type->recipe->types[0];
    plain.stored_type = array->stored_type->recipe->types[0];
    int error = datatype_span(plain.type, count, &span);
    if (error) return error;
    char *room = allocate_bytes((size_t)(span.offset + span.bytes), "converted file data");
    if (!room) return SL_ERR_NO_MEM;
    plain.memory = room;
    struct buffer copy = buffer_of(room, count, plain.type);
    struct buffer section = buffer_of(array->memory, 1, array->type);
    if (writing) buffer_copy(&copy, &section, section.bytes);
    error = convert_by_user(&plain, bytes, writing);
    if (!writing && !error) buffer_copy(&section, &copy, representation_native_bytes(array, bytes));
    free(room);
    return error;
}

int representation_convert(const struct converted_array *array, size_t bytes, bool writing) {
    if (!bytes) return SL_SUCCESS;
    if (array->representation->trampolines)
        return array->type->recipe && array->type->recipe->stands_in
                   ? convert_in_a_copy(array, bytes, writing)
                   : convert_by_user(array, bytes, writing);
    if (writing)
        external_encode(array->type, array->memory, (int64_t)bytes / array->type->external_size,
                        array->stored);
    else
        external_decode(array->type, array->memory, array->stored, bytes);
    return SL_SUCCESS;
}
