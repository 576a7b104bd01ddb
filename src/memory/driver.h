/* The one interface behind which cuda.c and hip.c stand, for this layer's files. */
#pragma once

#include "memory/gpu.h"
#include "memory/vendors.h"

/* A device, in one of the program's contexts. */
struct gpu {
    struct gpu_driver *driver;
    int ordinal;
    void *context;
    uint64_t context_id; /* A device that has been reset may have the same handle as before. */
    void *streams[1 + STAGINGS];
    struct gpu *next;
};

struct gpu_driver {
    const char *kind;     /* As mpi_memory_alloc_kinds has it. */
    const char *library;  /* The start of its file's name. */
    const char *file;     /* The whole name, on a search path. */
    const char *signs[4]; /* Files that the kernel's driver makes. */
    bool (*load)(struct gpu_driver *driver, void *library);
    /* Fills in the allocation's range, id and kind, and the device and context of `owner`. */
    bool (*locate)(const void *address, struct gpu_allocation *allocation, struct gpu *owner);
    /* Calls from here down lie between these two, which leave the thread as they found it. */
    bool (*enter)(const struct gpu *gpu, int *previous);
    void (*leave)(int previous);
    void (*copy)(const struct gpu *gpu, const struct gpu_copy *copy, void *stream);
    const char *(*error_name)(int error);
#define DECLARE_COMMON(name, cuda, hip, ...) \
    struct {                                 \
        int (*call)(__VA_ARGS__);            \
        const char *text;                    \
    } name;
    EACH_COMMON_CALL(DECLARE_COMMON)
};

#define DECLARE_CALL(name, ...) int (*name)(__VA_ARGS__);
#define FIND_CALL(name, ...) &&(calls.name = dlsym(library, #name))
#define FIND_COMMON(name, symbol) &&(driver->name.call = dlsym(library, driver->name.text = symbol))

extern struct gpu_driver cuda_driver, hip_driver;

/* Whether a call has succeeded. If not, keeps the failure. */
bool gpu_check(const struct gpu *gpu, const char *call, int error);
