/* The file object, and the calls that manage a file as a whole. access.h reads and writes it. */
#pragma once

#include "comm/comm.h"
#include "io/hints.h"
#include "io/view.h"

struct file {
    struct object object;
    struct errhandler *errhandler;
    struct comm *comm; /* A private duplicate. */
    char *name;
    char *doomed_path; /* What rank 0 removes on closing, or NULL. */
    int descriptor, mode;
    bool atomic;
    int unheard; /* The errno of a write whose request was freed before it could say. */
    struct file_hints hints;
    struct view view;
    int64_t position;        /* The individual pointer, in etypes. */
    int64_t shared_position; /* At rank 0. */
    struct list served;      /* At rank 0, among the files whose shared pointer it keeps. */
    struct list collectives; /* Unfinished collective accesses, oldest first. Only that one runs. */
    struct request *split;   /* The split collective that has begun, or NULL. */
    int split_form;
};

/* `handler` is MPI_FILE_NULL's. Fails on all ranks or on none. */
int file_open(struct comm *comm, const char *name, int mode, const struct info *info,
              struct errhandler *handler, struct file **file);

/* Fails while the program has a split collective to end. */
int file_check_idle(const struct file *file);

/* The file is closed even if this fails. The caller then releases the object. */
int file_close(struct file *file);

int file_delete(const char *name, const struct info *info);
int file_set_size(struct file *file, int64_t size);
int file_preallocate(struct file *file, int64_t size);
int file_get_size(const struct file *file, int64_t *size);
int file_sync(struct file *file);
int file_get_group(struct file *file, struct group **group);
int file_get_amode(const struct file *file, int *mode);
int file_set_atomicity(struct file *file, int atomic);
int file_get_atomicity(const struct file *file, int *atomic);

/* Fails once for such a write. */
int file_take_unheard_error(struct file *file);

/* These fail with the class that the standard gives for the file's access mode. */
int file_check_writable(const struct file *file);
int file_check_seekable(const struct file *file);

/* Call before any collective on `comm`. Collective accesses start collectives of their own as they
 * go, and all ranks must issue them in the same order. */
void file_await_collectives(struct file *file);

/* Collective, after any collective accesses have finished. Returns `error`, or else another rank's,
 * or else SL_ERR_NOT_SAME if the ranks differ in `value`, which `what` names. */
int file_agree(struct file *file, int error, int64_t value, const char *what);

/* The same with no value. */
static inline int file_share_error(struct file *file, int error) {
    return file_agree(file, error, 0, "");
}
