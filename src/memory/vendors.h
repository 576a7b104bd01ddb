/* What we use of CUDA's driver interface and of HIP, declared here so that building needs no
 * toolkit. tests/tools/gpu/declarations.sh compares it with the vendors' headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The same in both. */
enum { NOT_READY = 600, STREAM_NON_BLOCKING = 1, REGISTER_PORTABLE = 1, IPC_LAZY_PEER_ACCESS = 1 };

struct ipc_handle {
    char bytes[64];
};

/* Our name, CUDA's, HIP's, and the parameters. Every call returns 0 or an error's number. */
#define EACH_COMMON_CALL(CALL)                                                             \
    CALL(stream_create, cuStreamCreate, hipStreamCreateWithFlags, void **, unsigned)       \
    CALL(stream_query, cuStreamQuery, hipStreamQuery, void *)                              \
    CALL(stream_wait, cuStreamSynchronize, hipStreamSynchronize, void *)                   \
    CALL(pin, cuMemHostRegister_v2, hipHostRegister, void *, size_t, unsigned)             \
    CALL(ipc_export, cuIpcGetMemHandle, hipIpcGetMemHandle, struct ipc_handle *, void *)   \
    CALL(ipc_open, cuIpcOpenMemHandle_v2, hipIpcOpenMemHandle, void **, struct ipc_handle, \
         unsigned)                                                                         \
    CALL(ipc_close, cuIpcCloseMemHandle, hipIpcCloseMemHandle, void *)

enum { CUDA_HOST = 1, CUDA_DEVICE = 2 };

enum pointer_attribute {
    POINTER_CONTEXT = 1,
    POINTER_MEMORY_TYPE = 2,
    POINTER_SYNC_MEMOPS = 6,
    POINTER_BUFFER_ID = 7,
    POINTER_IS_MANAGED = 8,
    POINTER_DEVICE_ORDINAL = 9,
    POINTER_RANGE_START_ADDR = 11,
    POINTER_RANGE_SIZE = 12,
};

struct cuda_copy {
    struct cuda_side {
        size_t x, y;
        unsigned memory_type;
        const void *host, *device, *array;
        size_t pitch;
    } from, to;
    size_t width, rows;
};

#define EACH_CUDA_CALL(CALL)                                                   \
    CALL(cuPointerGetAttributes, unsigned, const int *, void **, const void *) \
    CALL(cuPointerSetAttribute, const void *, int, const void *)               \
    CALL(cuDeviceGet, int *, int)                                              \
    CALL(cuDevicePrimaryCtxGetState, int, unsigned *, int *)                   \
    CALL(cuDevicePrimaryCtxRetain, void **, int)                               \
    CALL(cuDevicePrimaryCtxRelease_v2, int)                                    \
    CALL(cuCtxGetCurrent, void **)                                             \
    CALL(cuCtxPushCurrent_v2, void *)                                          \
    CALL(cuCtxPopCurrent_v2, void **)                                          \
    CALL(cuMemcpyAsync, void *, const void *, size_t, void *)                  \
    CALL(cuMemcpy2DAsync_v2, const struct cuda_copy *, void *)                 \
    CALL(cuGetErrorName, int, const char **)
#define EACH_OPTIONAL_CUDA_CALL(CALL) CALL(cuCtxGetId, void *, uint64_t *)

/* ROCm 6 renumbered the memory types. */
enum { HIP_5_DEVICE = 1, HIP_6_DEVICE = 2, HIP_6 = 60000000, HIP_COPY_DEFAULT = 4 };

struct hip_attributes {
    int memory_type, device;
    void *on_device, *on_host;
    int is_managed;
    unsigned flags;
};

#define EACH_HIP_CALL(CALL)                                                                   \
    CALL(hipRuntimeGetVersion, int *)                                                         \
    CALL(hipPointerGetAttributes, struct hip_attributes *, const void *)                      \
    CALL(hipPointerGetAttribute, void *, int, const void *)                                   \
    CALL(hipMemGetAddressRange, void **, size_t *, const void *)                              \
    CALL(hipGetDevice, int *)                                                                 \
    CALL(hipSetDevice, int)                                                                   \
    CALL(hipMemcpyAsync, void *, const void *, size_t, int, void *)                           \
    CALL(hipMemcpy2DAsync, void *, size_t, const void *, size_t, size_t, size_t, int, void *) \
    CALL(hipGetLastError, void)
