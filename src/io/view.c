/* Checks and sets views, and maps their streams to places in the file. */
#include "io/view.h"

#include "base/error.h"
#include "datatype/contents.h"
#include "io/file.h"
#include "io/shared.h"

#include <inttypes.h>

static struct datatype *retained(struct datatype *type) {
    object_retain(&type->object);
    return type;
}

struct view view_of_bytes(void) {
    return (struct view){.etype = retained(DATATYPE(BYTE)),
                         .filetype = retained(DATATYPE(BYTE)),
                         .tile = retained(DATATYPE(BYTE)),
                         .etype_bytes = 1};
}

void view_release(struct view *view) {
    object_release(&view->etype->object);
    object_release(&view->filetype->object);
    if (view->tile) object_release(&view->tile->object);
}

int view_locate(const struct view *view, int64_t offset, size_t bytes, struct stretch *stretch) {
    const struct datatype *tile = view->tile;
    if (offset < 0)
        return FAIL(SL_ERR_ARG, "the offset is %" PRId64 ", but must be at least 0", offset);
    if (bytes && !tile->size)
        return FAIL(SL_ERR_IO, "the view's filetype is empty, so it has no room for %zu bytes",
                    bytes);
    __int128_t begin = (__int128_t)offset * view->etype_bytes, end = begin + bytes;
    bool fits = end < INT64_MAX;
    if (fits && tile->size) {
        __int128_t last_tile = (bytes ? end - 1 : end) / tile->size;
        __int128_t first_byte = last_tile * tile->extent + view->displacement + tile->true_lb;
        fits = first_byte >= 0 && first_byte + tile->true_extent <= INT64_MAX;
    }
    if (!fits)
        return FAIL(SL_ERR_ARG,
                    "%zu bytes at offset %" PRId64
                    " of the view lie outside bytes 0 to 2^63 - 1 of the file",
                    bytes, offset);
    *stretch = (struct stretch){(size_t)begin, (size_t)end};
    return SL_SUCCESS;
}

int64_t view_place(const struct view *view, size_t position) {
    struct block block = {0};
    if (view->tile->size) datatype_blocks(view->tile, &position, position + 1, &block, 1);
    return view->displacement + block.displacement;
}

bool view_ascends(const struct view *view, struct stretch stretch) {
    const struct datatype *tile = view->tile;
    if (stretch.begin == stretch.end) return true;
    bool one_tile = stretch.begin / (size_t)tile->size == (stretch.end - 1) / (size_t)tile->size;
    return !view->overlaps && (one_tile || tile->extent >= tile->true_extent);
}

size_t view_search(const struct view *view, struct stretch stretch, int64_t place) {
    while (stretch.begin < stretch.end) {
        size_t middle = stretch.begin + (stretch.end - stretch.begin) / 2;
        if (view_place(view, middle) < place)
            stretch.begin = middle + 1;
        else
            stretch.end = middle;
    }
    return stretch.begin;
}

int64_t view_offset_of_end(const struct view *view, int64_t size) {
    const struct datatype *tile = view->tile;
    if (size <= view->displacement) return 0;
    int64_t tiles = tile->extent > 0 ? (size - view->displacement) / tile->extent + 1 : 1;
    size_t end = view_search(view, (struct stretch){0, (size_t)tiles * (size_t)tile->size}, size);
    return ((int64_t)end + view->etype_bytes - 1) / view->etype_bytes;
}

/* The blocks of a layout in packed order, counted from its first byte. */
struct ordering {
    int64_t last_start, end;
    bool overlaps, descends;
};

static void follow_with(struct ordering *whole, int64_t start, struct ordering next) {
    whole->descends |= next.descends || start < whole->last_start;
    whole->overlaps |= next.overlaps || start < whole->end;
    whole->last_start = start + next.last_start;
    if (start + next.end > whole->end) whole->end = start + next.end;
}

static struct ordering ordering_of(const struct layout *loop) {
    struct ordering turn = {.end = loop->body ? 0 : loop->unit};
    for (size_t i = 0; loop->body && i < loop->body->count && !turn.descends; i++) {
        struct layout item = layout_item(loop->body, i);
        follow_with(&turn, item.offset, ordering_of(&item));
    }
    struct ordering whole = turn;
    if (loop->count > 1) follow_with(&whole, loop->stride, turn);
    if (loop->count > 2) follow_with(&whole, (loop->count - 1) * loop->stride, turn);
    return whole;
}

static int check_order(const struct file *file, const char *role, const struct datatype *type,
                       bool *overlaps) {
    struct ordering ordering = ordering_of(&type->layout);
    *overlaps = ordering.overlaps;
    if (type->true_lb < 0)
        return FAIL(SL_ERR_IO, "the %s has a displacement of %" PRId64 ", but none may be negative",
                    role, type->true_lb);
    if (ordering.descends)
        return FAIL(SL_ERR_IO, "the %s's displacements decrease; sort its blocks", role);
    if (ordering.overlaps && !(file->mode & SL_MODE_RDONLY))
        return FAIL(SL_ERR_IO, "the %s's blocks overlap, which only MPI_MODE_RDONLY allows", role);
    return SL_SUCCESS;
}

/* Completes a view that has the program's arguments. */
static int prepare(const struct file *file, struct view *view, const char *representation) {
    struct datatype *etype;
    int error = representation_find(representation, &view->representation);
    if (!error) error = representation_of_type(view->representation, view->etype, &etype);
    if (error) return error;
    view->etype_bytes = etype->size ? etype->size : 1;
    error = check_order(file, "etype", etype, &view->overlaps);
    object_release(&etype->object);
    if (!error) error = representation_of_type(view->representation, view->filetype, &view->tile);
    if (!error) error = check_order(file, "filetype", view->tile, &view->overlaps);
    if (!error && view->tile->size % view->etype_bytes)
        return FAIL(SL_ERR_TYPE,
                    "the filetype's %" PRId64 " bytes are no whole number of etypes of %" PRId64,
                    view->tile->size, view->etype_bytes);
    return error;
}

static int check_displacement(const struct file *file, int64_t displacement) {
    if (file->mode & SL_MODE_SEQUENTIAL) {
        if (displacement == DISPLACEMENT_CURRENT) return SL_SUCCESS;
        return FAIL(SL_ERR_ARG,
                    "with MPI_MODE_SEQUENTIAL the displacement must be MPI_DISPLACEMENT_CURRENT");
    }
    if (displacement >= 0) return SL_SUCCESS;
    return FAIL(
        SL_ERR_ARG,
        "the displacement must be at least 0; MPI_DISPLACEMENT_CURRENT needs MPI_MODE_SEQUENTIAL");
}

int file_set_view(struct file *file, int64_t displacement, struct datatype *etype,
                  struct datatype *filetype, const char *representation, const struct info *info) {
    struct view view = {
        .displacement = displacement, .etype = retained(etype), .filetype = retained(filetype)};
    int error = file_check_idle(file);
    if (!error) error = check_displacement(file, displacement);
    if (!error) error = prepare(file, &view, representation);
    error = file_share_error(file, error);
    int64_t former = 0;
    if (!error) error = shared_pointer_replace(file, 0, &former);
    if (!error && displacement == DISPLACEMENT_CURRENT)
        error = file_get_byte_offset(file, former, &view.displacement);
    if (error) {
        view_release(&view);
        return error;
    }
    view_release(&file->view);
    file->view = view;
    file->is_local = view.tile && !view.tile->dense && mount_is_local(file->descriptor);
    file->position = 0;
    return file_set_info(file, info);
}

int file_get_view(const struct file *file, int64_t *displacement, struct datatype **etype,
                  struct datatype **filetype, const char **representation) {
    *displacement = file->view.displacement;
    *representation = representation_name(file->view.representation);
    struct datatype *copies[2];
    int error =
        datatypes_hand_out((struct datatype *[]){file->view.etype, file->view.filetype}, 2, copies);
    if (error) return error;
    *etype = copies[0];
    *filetype = copies[1];
    return SL_SUCCESS;
}

int file_get_type_extent(const struct file *file, struct datatype *type, int64_t *extent) {
    struct datatype *stored;
    int error = representation_of_type(file->view.representation, type, &stored);
    if (error) return error;
    *extent = stored->extent;
    object_release(&stored->object);
    return SL_SUCCESS;
}

int file_get_byte_offset(const struct file *file, int64_t offset, int64_t *place) {
    struct stretch stretch;
    int error = view_locate(&file->view, offset, 0, &stretch);
    if (!error) *place = view_place(&file->view, stretch.begin);
    return error;
}
