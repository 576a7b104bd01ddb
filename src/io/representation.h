/* Data representations: how elements look in a file. NULL stands for the native one. */
#pragma once

#include "datatype/datatype.h"

struct representation;

/* The front end's way to call the program's functions. These return 0 on success. */
struct representation_trampolines {
    int (*convert)(const struct representation *representation, void (*function)(void),
                   void *memory, struct datatype *type, int64_t count, void *stored,
                   int64_t position);
    int (*extent)(const struct representation *representation, struct datatype *type,
                  int64_t *extent);
};

struct representation {
    const struct representation_trampolines *trampolines; /* NULL in a built-in one. */
    void (*read)(void), (*write)(void);                   /* NULL: the bytes are copied. */
    void (*extent)(void);
    void *state;
    bool large; /* Its functions take an MPI_Count. */
    const char *name;
    struct representation *next;
};

/* Backs MPI_Register_datarep. Copies the description and its name. */
int representation_register(const struct representation *description);
void representations_finalize(void);

int representation_find(const char *name, const struct representation **representation);
const char *representation_name(const struct representation *representation);

/* False if elements are stored as they are in memory. */
bool representation_converts(const struct representation *representation);

/* The type as it lies in a file: built as `type` was, from elements of their stored sizes. End with
 * object_release. */
int representation_of_type(const struct representation *representation, struct datatype *type,
                           struct datatype **stored);
