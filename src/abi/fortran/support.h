/* What a front end offers its Fortran library besides the C calls: the work that needs the core.
 * Handles given as `int` are Fortran's. */
#pragma once

#include "abi/scratch.h"
#include "base/object.h"

#include <mpi.h>

enum { MOST_DIMENSIONS = 15 };

/* How gfortran 8 and later pass an assumed-rank array. */
struct descriptor {
    char *base; /* The first element. */
    ptrdiff_t offset;
    size_t element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span; /* The bytes in one unit of stride. */
    struct dimension {
        ptrdiff_t stride, lower, upper;
    } dimensions[MOST_DIMENSIONS]; /* Only `rank` of them exist. */
};

/* What the arguments of one call hold on to. */
struct fortran_call {
    int error;               /* The class of a failure to convert one. */
    struct section *strided; /* Buffers that are not contiguous. */
    struct scratch scratch;
};

enum counted { COUNT_PEERS, COUNT_SOURCES, COUNT_DESTINATIONS };

/* A procedure of the program's, of any type. */
typedef void procedure(void);

#pragma GCC visibility push(default)

/* Memory that lasts until the call finishes. NULL on failure, which `call->error` then holds. */
void *sluice_take(struct fortran_call *call, int64_t count, size_t size);

/* Raises `call->error` on the object, if `kind` is not OBJECT_KINDS, and returns its code. */
int sluice_refuse(struct fortran_call *call, const char *name, enum object_kind kind, int owner);

/* Copies of sections pass to the request, if there is one, and are otherwise written back now. */
void sluice_finish(struct fortran_call *call, const MPI_Request *request);

/* False and 0 for a bad handle, which the C call will report. */
bool sluice_is_root(int comm, int root);
int sluice_count(int comm, enum counted what);

/* C strings. A text loses its trailing blanks, and a word its leading ones too. A list ends at a
 * blank word, and is NULL if `words` is. The rows of a `count`-row array are lists. */
char *sluice_text(struct fortran_call *call, const char *text, size_t length);
char *sluice_word(struct fortran_call *call, const char *text, size_t length);
char **sluice_words(struct fortran_call *call, const char *words, size_t length, int count);
char **sluice_word_list(struct fortran_call *call, const char *words, size_t length);
char ***sluice_word_lists(struct fortran_call *call, const char *words, size_t length, int count);

/* Copies as much as fits, fills the rest with blanks, and returns the length copied. */
int sluice_pad(char *to, size_t length, const char *from);

/* Each gives the address that C should use for an array, which is its own if it is contiguous.
 * Otherwise the first fails, the second replaces `count` and `type` with ones that pick out the
 * section's elements, and the third makes a contiguous copy. */
void *sluice_section_whole(struct fortran_call *call, const char *name,
                           const struct descriptor *array);
void *sluice_section_type(struct fortran_call *call, const char *name,
                          const struct descriptor *array, MPI_Count *count, MPI_Datatype *type);
void *sluice_section_copy(struct fortran_call *call, const struct descriptor *array, bool written);

/* From now on the object's function is called as a Fortran procedure. */
void sluice_adopt_op(MPI_Op op);
void sluice_adopt_errhandler(MPI_Errhandler handler);

/* Whole MPI calls, which return error codes. `wide` values are addresses, and others integers.
 * A NULL `copy` copies the value as it is. */
int sluice_create_keyval(const char *name, enum object_kind kind, bool wide, procedure *copy,
                         procedure *delete, int *key, MPI_Aint extra_state);
int sluice_set_attr(const char *name, enum object_kind kind, bool wide, int owner, int key,
                    MPI_Aint value);
int sluice_get_attr(const char *name, enum object_kind kind, bool wide, int owner, int key,
                    void *value, int *found);
int sluice_grequest_start(procedure *query, procedure *release, procedure *cancel,
                          MPI_Aint *extra_state, int *request);

#pragma GCC visibility pop
