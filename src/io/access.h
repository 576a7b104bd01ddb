/* Reading and writing files, in all of the standard's forms, and moving their pointers. */
#pragma once

#include "engine/request.h"
#include "io/file.h"

/* A form is named after its blocking call. */
enum access_form {
    ACCESS_WRITES = 1,
    ACCESS_AT_OFFSET = 2, /* With neither this nor the next, the individual pointer says where. */
    ACCESS_SHARES_POINTER = 4,
    ACCESS_IS_COLLECTIVE = 8,

    FILE_READ = 0,
    FILE_READ_AT = ACCESS_AT_OFFSET,
    FILE_READ_SHARED = ACCESS_SHARES_POINTER,
    FILE_READ_ALL = ACCESS_IS_COLLECTIVE,
    FILE_READ_AT_ALL = ACCESS_AT_OFFSET | ACCESS_IS_COLLECTIVE,
    FILE_READ_ORDERED = ACCESS_SHARES_POINTER | ACCESS_IS_COLLECTIVE,
    FILE_WRITE = FILE_READ | ACCESS_WRITES,
    FILE_WRITE_AT = FILE_READ_AT | ACCESS_WRITES,
    FILE_WRITE_SHARED = FILE_READ_SHARED | ACCESS_WRITES,
    FILE_WRITE_ALL = FILE_READ_ALL | ACCESS_WRITES,
    FILE_WRITE_AT_ALL = FILE_READ_AT_ALL | ACCESS_WRITES,
    FILE_WRITE_ORDERED = FILE_READ_ORDERED | ACCESS_WRITES,
};

enum { NO_OFFSET = 0 }; /* For the forms that use a pointer. */

/* The blocking, nonblocking and split forms. A `status` may be NULL. */
int file_access(struct file *file, enum access_form form, int64_t offset, const void *memory,
                int64_t count, struct datatype *type, struct status *status);
int file_start(struct file *file, enum access_form form, int64_t offset, const void *memory,
               int64_t count, struct datatype *type, struct request **request);
int file_begin(struct file *file, enum access_form form, int64_t offset, const void *memory,
               int64_t count, struct datatype *type);
int file_end(struct file *file, enum access_form form, struct status *status);

int file_seek(struct file *file, int64_t offset, int whence);
int file_seek_shared(struct file *file, int64_t offset, int whence);
