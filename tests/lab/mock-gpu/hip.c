/* libamdhip64.so: the mock behind HIP, as in ROCm 6, or in ROCm 5 if MOCK_GPU_ROCM_5 is set. */
#include "lab/mock-gpu/mock.h"

#include <stdlib.h>

enum { COPY_DEFAULT = 4, BUFFER_ID = 7, HSA_NOT_INITIALIZED = 0x100b };

struct attributes {
    int type, device;
    const void *on_device, *on_host;
    int is_managed;
    unsigned flags;
};

static _Thread_local int current, last_error;

static bool is_old(void) {
    return getenv("MOCK_GPU_ROCM_5");
}

/* Every call initialises the runtime, and a failure waits for hipGetLastError. */
static int outcome(int error) {
    initialized = true;
    if (error) last_error = error;
    return error;
}

EXPORT int hsa_system_get_info(int attribute, uint16_t *value) {
    REQUIRE(attribute == 0);
    *value = 1;
    return initialized ? OK : HSA_NOT_INITIALIZED;
}

EXPORT int hipGetLastError(void) {
    int error = last_error;
    last_error = outcome(OK);
    return error;
}

EXPORT const char *hipGetErrorName(int error) {
    return error == ECC_UNCORRECTABLE ? "hipErrorECCNotCorrectable" : "hipErrorUnknown";
}
EXPORT int hipRuntimeGetVersion(int *version) {
    *version = is_old() ? 50221153 : 60241134;
    return outcome(OK);
}
EXPORT int hipGetDeviceCount(int *count) {
    *count = DEVICES;
    return outcome(OK);
}
EXPORT int hipGetDevice(int *device) {
    *device = current;
    return outcome(OK);
}

EXPORT int hipSetDevice(int device) {
    if (device < 0 || device >= DEVICES) return outcome(INVALID_DEVICE);
    current = device;
    return outcome(OK);
}

EXPORT int hipDeviceSynchronize(void) {
    return outcome(OK);
}
EXPORT int hipMalloc(void **address, size_t bytes) {
    return outcome(mock_allocate(address, bytes, PLAIN, current));
}
EXPORT int hipMallocManaged(void **address, size_t bytes, unsigned flags) {
    return outcome(flags == 1 || flags == 2 ? mock_allocate(address, bytes, MANAGED, current)
                                            : INVALID_VALUE);
}
EXPORT int hipMallocAsync(void **address, size_t bytes, struct stream *stream) {
    REQUIRE(!stream);
    return outcome(mock_allocate(address, bytes, POOLED, current));
}
EXPORT int hipFree(void *address) {
    return outcome(mock_free(address));
}
EXPORT int hipHostRegister(void *address, size_t bytes, unsigned flags) {
    return outcome(flags < 16 ? mock_pin(address, bytes) : INVALID_VALUE);
}
EXPORT int hipHostUnregister(void *address) {
    return outcome(mock_free(address));
}

EXPORT int hipPointerGetAttributes(struct attributes *attributes, const void *address) {
    struct allocation found;
    *attributes = (struct attributes){.device = -2};
    if (!mock_find(address, &found)) return outcome(is_old() ? INVALID_VALUE : OK);
    int type = found.kind == PINNED ? 0 : found.kind == MANAGED && !is_old() ? 2 : 1;
    *attributes = (struct attributes){type + !is_old(), found.device, address,
                                      .is_managed = found.kind == MANAGED};
    return outcome(OK);
}

EXPORT int hipPointerGetAttribute(uint32_t *value, int attribute, const void *address) {
    struct allocation found;
    if (attribute != BUFFER_ID || !mock_find(address, &found)) return outcome(INVALID_VALUE);
    *value = (uint32_t)found.id;
    return outcome(OK);
}

EXPORT int hipMemGetAddressRange(void **base, size_t *bytes, const void *address) {
    struct allocation found;
    if (!mock_find(address, &found)) return outcome(INVALID_VALUE);
    *base = found.base;
    *bytes = found.bytes;
    return outcome(OK);
}

EXPORT int hipStreamCreateWithFlags(struct stream **stream, unsigned flags) {
    return outcome(mock_stream_create(stream, flags, current));
}
EXPORT int hipStreamQuery(struct stream *stream) {
    return outcome(mock_finish(stream, false, current));
}
EXPORT int hipStreamSynchronize(struct stream *stream) {
    return outcome(mock_finish(stream, true, current));
}

EXPORT int hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t rows, int kind, struct stream *stream) {
    REQUIRE(kind == COPY_DEFAULT);
    return outcome(mock_copy(to, to_pitch, from, from_pitch, width, rows, stream, current));
}

EXPORT int hipMemcpyAsync(void *to, const void *from, size_t bytes, int kind,
                          struct stream *stream) {
    return hipMemcpy2DAsync(to, 0, from, 0, bytes, 1, kind, stream);
}
EXPORT int hipMemcpy(void *to, const void *from, size_t bytes, int kind) {
    return hipMemcpyAsync(to, from, bytes, kind, NULL);
}
EXPORT int hipIpcGetMemHandle(struct handle *handle, void *address) {
    return outcome(mock_export(handle, address));
}
EXPORT int hipIpcOpenMemHandle(void **address, struct handle handle, unsigned flags) {
    return outcome(flags == !is_old() ? mock_open(address, handle, current) : INVALID_VALUE);
}
EXPORT int hipIpcCloseMemHandle(void *address) {
    return outcome(mock_close(address));
}
