/* A strict stand-in for a host with two GPUs. cuda.c and hip.c put each vendor's calls on it.
 *
 * A device address is a host address with DEVICE_BIT set, so the processor and the kernel fault on
 * it. A copy is carried out only when its stream is waited for, or has been asked about a few
 * times. What a real driver would answer with an error gets one; what it leaves undefined aborts.
 *
 *   MOCK_GPU_NO_IPC=1           handles cannot be opened, as between containers */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DEVICE_BIT ((uintptr_t)1 << 54)
#define EXPORT __attribute__((visibility("default")))

enum { DEVICES = 2 };

/* The vendors agree on these. */
enum {
    OK = 0,
    INVALID_VALUE = 1,
    NOT_INITIALIZED = 3,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    ALREADY_MAPPED = 208,
    ECC_UNCORRECTABLE = 214,
    INVALID_HANDLE = 400,
    NOT_READY = 600,
    ALREADY_REGISTERED = 712,
};

enum kind { PLAIN, MANAGED, POOLED, PINNED, IMPORTED };

struct allocation {
    enum kind kind;
    char *base;
    size_t bytes;
    uint64_t id, inode;
    int device, descriptor;
    uint64_t owner, address_there; /* If imported. */
    struct allocation *next;
};

struct handle {
    uint64_t process, descriptor, inode, address, bytes, unused[3];
};

struct stream;

/* What tests read, through `mock_gpu_counts`. */
struct mock_counts {
    long copies, pageable_copies, waits; /* Of and on streams that were made. */
    long overlapped; /* Copies that began while one on another stream was under way. */
    long ipc_opens, ipc_closes, pinned_bytes;
};

_Noreturn void mock_abort(const char *what);
#define REQUIRE(condition) ((condition) ? (void)0 : mock_abort(#condition))

extern bool initialized;

/* Each takes the lock for itself. */
int mock_allocate(void **address, size_t bytes, enum kind kind, int device);
int mock_free(void *address);
bool mock_find(const void *address, struct allocation *found);
int mock_pin(void *address, size_t bytes);
int mock_stream_create(struct stream **stream, unsigned flags, int device);
/* With no stream, the copy is done at once. */
int mock_copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
              size_t rows, struct stream *stream, int device);
int mock_finish(struct stream *stream, bool waits, int device);
int mock_export(struct handle *handle, void *address);
int mock_open(void **address, struct handle handle, int device);
int mock_close(void *address);
void mock_reset(int device);
