/* Reading gfortran's descriptors, and standing in for sections that are not contiguous. */
#include "abi/fortran/support/section.h"

#include "abi/checks.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* False if the array is contiguous. So is an empty one, and one of assumed size. */
static bool read_strided(const struct descriptor *array, struct section_shape *shape) {
    shape->base = array->base;
    shape->run = shape->bytes = (int64_t)array->element_bytes;
    shape->loop_count = 0;
    for (int i = 0; i < array->rank; i++) {
        int64_t count = array->dimensions[i].upper - array->dimensions[i].lower + 1;
        int64_t unit = array->span ? array->span : (int64_t)array->element_bytes;
        int64_t stride = array->dimensions[i].stride * unit;
        if (count <= 0 || !array->base) return false;
        shape->bytes *= count;
        if (!shape->loop_count && stride == shape->run) {
            shape->run = shape->bytes;
        } else if (count > 1) {
            shape->loops[shape->loop_count].count = count;
            shape->loops[shape->loop_count++].stride = stride;
        }
    }
    return shape->loop_count && shape->bytes;
}

int64_t section_displacement(const struct section_shape *shape, int64_t offset) {
    int64_t displacement = offset % shape->run, run = offset / shape->run;
    for (int i = 0; i < shape->loop_count - 1; run /= shape->loops[i++].count)
        displacement += run % shape->loops[i].count * shape->loops[i].stride;
    return displacement + run * shape->loops[shape->loop_count - 1].stride;
}

/* With room after it for `copies` copies of its data. */
static struct section *add_section(struct fortran_call *call, const struct section_shape *shape,
                                   size_t copies) {
    struct section *section =
        allocate_bytes(sizeof *section + copies * (size_t)shape->bytes, "array sections");
    if (!section) {
        call->error = SL_ERR_NO_MEM;
        return NULL;
    }
    *section = (struct section){.next = call->strided, .shape = *shape};
    return call->strided = section;
}

/* On a GPU, the section has a type, so that it moves by 2-D copies. */
static void move_on_device(const struct section *section, size_t first, size_t end, bool reads) {
    struct buffer place = buffer_of(section->shape.base, 1, section->type);
    engine_enter();
    if (reads)
        buffer_read(&place, first, section->copy + first, end - first);
    else
        buffer_write(&place, first, section->copy + first, end - first);
    engine_leave();
}

static void copy_in(const struct section *section) {
    const struct section_shape *shape = &section->shape;
    if (section->type) move_on_device(section, 0, (size_t)shape->bytes, true);
    for (int64_t at = 0; !section->type && at < shape->bytes; at += shape->run)
        memcpy(section->copy + at, shape->base + section_displacement(shape, at),
               (size_t)shape->run);
    if (section->before) memcpy(section->before, section->copy, (size_t)shape->bytes);
}

static void copy_out_to_device(const struct section *section) {
    size_t first = 0, end = (size_t)section->shape.bytes, size = section->element_bytes;
    while (first < end && !memcmp(section->copy + first, section->before + first, size))
        first += size;
    while (first < end && !memcmp(section->copy + end - size, section->before + end - size, size))
        end -= size;
    if (first < end) move_on_device(section, first, end, false);
}

static void copy_out(const struct section *section) {
    const struct section_shape *shape = &section->shape;
    size_t size = section->element_bytes;
    if (section->type) copy_out_to_device(section);
    for (int64_t at = 0; !section->type && at < shape->bytes; at += shape->run) {
        char *to = shape->base + section_displacement(shape, at);
        const char *now = section->copy + at, *before = section->before + at;
        for (size_t i = 0; i < (size_t)shape->run; i += size)
            if (memcmp(now + i, before + i, size) != 0) memcpy(to + i, now + i, size);
    }
    memcpy(section->before, section->copy, (size_t)shape->bytes);
}

void *sluice_section_whole(struct fortran_call *call, const char *name,
                           const struct descriptor *array) {
    struct section_shape shape;
    if (read_strided(array, &shape))
        call->error =
            FAIL(SL_ERR_BUFFER, "%s is an array section with gaps; it must be contiguous", name);
    return array->base;
}

void *sluice_section_copy(struct fortran_call *call, const struct descriptor *array, bool written) {
    struct section_shape shape;
    if (LIKELY(!read_strided(array, &shape))) return array->base;
    struct section *section = add_section(call, &shape, written ? 2 : 1);
    if (!section) return NULL;
    section->copy = (char *)section->room;
    if (written) section->before = section->copy + shape.bytes;
    section->element_bytes = array->element_bytes;
    if (gpu_owns(shape.base)) {
        engine_enter();
        int error = section_datatype(&shape, shape.bytes, DATATYPE(BYTE), &section->type);
        engine_leave();
        if (error) fatal("cannot copy an array section from a GPU: %s", error_detail());
    }
    copy_in(section);
    return section->copy;
}

static int check_within(const char *name, const struct section_shape *shape, int64_t count,
                        const struct datatype *type) {
    struct span span;
    int error = datatype_span(type, count, &span);
    if (error || (span.offset >= 0 && span.bytes <= shape->bytes - span.offset)) return error;
    return FAIL(SL_ERR_COUNT,
                "%s is an array section of %" PRId64 " bytes, but its count and datatype cover "
                "%" PRId64 " bytes from offset %" PRId64,
                name, shape->bytes, span.bytes, span.offset);
}

void *sluice_section_type(struct fortran_call *call, const char *name,
                          const struct descriptor *array, MPI_Count *count, MPI_Datatype *type) {
    struct section_shape shape;
    if (LIKELY(!read_strided(array, &shape)) || call->error || *count <= 0) return array->base;
    engine_enter();
    struct datatype *given = datatype_in(*type);
    /* The C call reports a bad datatype. */
    if (given && given->committed && given->size) {
        call->error = check_within(name, &shape, *count, given);
        struct section *section = call->error ? NULL : add_section(call, &shape, 0);
        if (section) call->error = section_datatype(&shape, *count, given, &section->type);
        if (section && !call->error) {
            *count = 1;
            *type = datatype_out(section->type);
        }
    }
    engine_leave();
    return array->base;
}

static void write_back(const struct section *first) {
    for (const struct section *each = first; each; each = each->next)
        if (each->copy && each->before) copy_out(each);
}

static void release(struct section *first) {
    for (struct section *next; first; first = next) {
        next = first->next;
        if (first->type) object_release_shared(&first->type->object);
        free(first);
    }
}

static struct section *sections_of(const struct request *request) {
    return CONTAINER_OF(request->methods, struct section, methods);
}

static int start_with_copies(struct request *request) {
    const struct section *first = sections_of(request);
    const struct request_methods *inner = first->inner;
    for (const struct section *each = first; each; each = each->next) copy_in(each);
    return inner->start(request);
}

static void report_with_copies(struct request *request) {
    const struct section *first = sections_of(request);
    if (first->inner->report) first->inner->report(request);
    write_back(first);
}

static void destroy_with_copies(struct object *object) {
    struct request *request = (struct request *)object;
    struct section *first = sections_of(request);
    request->methods = first->inner;
    object->destroy = first->destroy;
    object->destroy(object);
    release(first);
}

/* A call with a request has either copies or types, and an operation holds its own types. */
void sections_finish(struct section *first, struct request *request) {
    if (!first->copy || !request || object_is_predefined(&request->object)) {
        write_back(first);
        release(first);
        return;
    }
    first->inner = request->methods;
    first->destroy = request->object.destroy;
    first->methods = *request->methods;
    if (first->inner->start) first->methods.start = start_with_copies;
    first->methods.report = report_with_copies;
    request->methods = &first->methods;
    request->object.destroy = destroy_with_copies;
}
