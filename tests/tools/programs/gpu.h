/* A program's own use of a GPU, through either vendor's library, real or mock. */
#pragma once

#include "lab/mock-gpu/mock.h"
#include "mpi/check.h"

#include <dlfcn.h>

#define WORLD MPI_COMM_WORLD
/* Every argument is given as a word. */
#define CALL(name, ...) call_driver(name, (uintptr_t[4]){__VA_ARGS__})
#define WORD(pointer) ((uintptr_t)(pointer))

static void *driver;
static bool is_cuda;
static int devices;

static inline void call_driver(const char *name, const uintptr_t *words) {
    int (*call)(uintptr_t, uintptr_t, uintptr_t, uintptr_t) = dlsym(driver, name);
    check_true(call && !call(words[0], words[1], words[2], words[3]), name, __FILE__, __LINE__);
}

static inline void use_device(int device) {
    void *context = NULL;
    if (is_cuda) CALL("cuDevicePrimaryCtxRetain", WORD(&context), device % devices);
    CALL(is_cuda ? "cuCtxSetCurrent" : "hipSetDevice",
         is_cuda ? WORD(context) : WORD(device % devices));
}

/* After MPI_Init, as Python programs do. */
static inline void load_driver(const char *vendor) {
    is_cuda = !strcmp(vendor, "cuda");
    CHECK((driver = dlopen(is_cuda ? "libcuda.so.1" : "libamdhip64.so", RTLD_NOW)));
}

static inline void start_driver(void) {
    if (is_cuda) CALL("cuInit", 0);
    CALL(is_cuda ? "cuDeviceGetCount" : "hipGetDeviceCount", WORD(&devices));
    use_device(rank);
}

static inline void synchronize(void) {
    CALL(is_cuda ? "cuCtxSynchronize" : "hipDeviceSynchronize", 0);
}

static inline void copy(void *to, const void *from, size_t bytes) {
    CALL(is_cuda ? "cuMemcpy" : "hipMemcpy", WORD(to), WORD(from), bytes, 4);
    synchronize();
}

static inline void *allocate(enum kind kind, size_t bytes) {
    static const char *const names[][2] = {[PLAIN] = {"hipMalloc", "cuMemAlloc_v2"},
                                           [MANAGED] = {"hipMallocManaged", "cuMemAllocManaged"},
                                           [POOLED] = {"hipMallocAsync", "cuMemAllocAsync"},
                                           [PINNED] = {"hipHostRegister", "cuMemHostRegister_v2"}};
    void *memory = kind == PINNED ? test_allocate(bytes, 1) : NULL;
    CALL(names[kind][is_cuda], kind == PINNED ? WORD(memory) : WORD(&memory), bytes,
         kind == MANAGED);
    synchronize();
    return memory;
}

static inline void release(enum kind kind, void *memory) {
    if (kind != PINNED) {
        CALL(is_cuda ? "cuMemFree_v2" : "hipFree", WORD(memory));
        return;
    }
    CALL(is_cuda ? "cuMemHostUnregister" : "hipHostUnregister", WORD(memory));
    free(memory);
}
