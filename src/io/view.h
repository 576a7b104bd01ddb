/* A rank's view of a file. The bytes that it shows, in order, are its stream: the packed form of an
 * endless array of filetypes. Everything beneath the MPI calls counts in bytes of the stream. */
#pragma once

#include "io/representation.h"

struct file;
struct info;

enum { DISPLACEMENT_CURRENT = -1 };

struct view {
    int64_t displacement;
    struct datatype *etype, *filetype; /* As the program gave them. */
    struct datatype *tile;             /* The filetype as it lies in the file. */
    int64_t etype_bytes;               /* Stored, and at least 1. */
    bool overlaps;                     /* Some byte of the file appears twice in a tile. */
    const struct representation *representation;
};

/* Part of a stream, from `begin` up to `end`. */
struct stretch {
    size_t begin, end;
};

struct view view_of_bytes(void);
void view_release(struct view *view);

/* The stretch of `bytes` at an offset in etypes. Fails if it does not fit in a file. */
int view_locate(const struct view *view, int64_t offset, size_t bytes, struct stretch *stretch);

/* Where a byte of the stream lies in the file. */
int64_t view_place(const struct view *view, size_t position);

/* Whether each byte of the stretch lies past the one before it. */
bool view_ascends(const struct view *view, struct stretch stretch);

/* For a stretch that ascends: the first position that lies at or past `place`, or else its end. */
size_t view_search(const struct view *view, struct stretch stretch, int64_t place);

/* The offset of the first etype that lies wholly past the end of a file of this size. */
int64_t view_offset_of_end(const struct view *view, int64_t size);

int file_set_view(struct file *file, int64_t displacement, struct datatype *etype,
                  struct datatype *filetype, const char *representation, const struct info *info);
int file_get_view(const struct file *file, int64_t *displacement, struct datatype **etype,
                  struct datatype **filetype, const char **representation);
int file_get_type_extent(const struct file *file, struct datatype *type, int64_t *extent);
int file_get_byte_offset(const struct file *file, int64_t offset, int64_t *place);
