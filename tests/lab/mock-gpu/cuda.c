/* libcuda.so.1: the mock behind CUDA's driver interface. Its only contexts are the primary ones. */
#include "lab/mock-gpu/mock.h"

#include <stdatomic.h>

enum { HOST = 1, DEVICE = 2, DEPTH = 8 };

static struct context {
    atomic_int references;
    _Atomic uint64_t resets;
} contexts[DEVICES];

static _Thread_local struct context *stack[DEPTH];
static _Thread_local int depth;

static int check_context(void) {
    if (!initialized) return NOT_INITIALIZED;
    return stack[depth] && stack[depth]->references ? OK : INVALID_CONTEXT;
}

static int check_device(int device) {
    if (!initialized) return NOT_INITIALIZED;
    return device >= 0 && device < DEVICES ? OK : INVALID_DEVICE;
}

#define CURRENT ((int)(stack[depth] - contexts))
#define IN_CONTEXT(result) (check_context() ? check_context() : (result))
#define ON_DEVICE(...) (check_device(device) ? check_device(device) : ((void)(__VA_ARGS__), OK))

EXPORT int cuInit(unsigned flags) {
    initialized |= !flags;
    return flags ? INVALID_VALUE : OK;
}

EXPORT int cuGetErrorName(int error, const char **name) {
    *name = error == ECC_UNCORRECTABLE ? "CUDA_ERROR_ECC_UNCORRECTABLE" : NULL;
    return *name ? OK : INVALID_VALUE;
}

EXPORT int cuDeviceGetCount(int *count) {
    *count = DEVICES;
    return check_device(0);
}
EXPORT int cuDeviceGet(int *handle, int device) {
    return ON_DEVICE(*handle = device);
}
EXPORT int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
    return ON_DEVICE(*flags = 0, *active = contexts[device].references > 0);
}
EXPORT int cuDevicePrimaryCtxRetain(struct context **context, int device) {
    return ON_DEVICE(*context = &contexts[device], (*context)->references++);
}

EXPORT int cuDevicePrimaryCtxReset_v2(int device) {
    return ON_DEVICE(mock_reset(device), contexts[device].resets++);
}

EXPORT int cuDevicePrimaryCtxRelease_v2(int device) {
    if (check_device(device)) return check_device(device);
    if (!contexts[device].references) return INVALID_CONTEXT;
    return --contexts[device].references ? OK : cuDevicePrimaryCtxReset_v2(device);
}

EXPORT int cuCtxGetId(struct context *context, uint64_t *id) {
    *id = 1 + (uint64_t)(context - contexts) + DEVICES * context->resets;
    return OK;
}

EXPORT int cuCtxGetCurrent(struct context **context) {
    *context = stack[depth];
    return check_device(0);
}
EXPORT int cuCtxSetCurrent(struct context *context) {
    stack[depth] = context;
    return check_device(0);
}

EXPORT int cuCtxPushCurrent_v2(struct context *context) {
    REQUIRE(depth + 1 < DEPTH);
    if (!context || !context->references) return INVALID_CONTEXT;
    stack[++depth] = context;
    return OK;
}

EXPORT int cuCtxPopCurrent_v2(struct context **context) {
    if (!depth) return INVALID_CONTEXT;
    *context = stack[depth--];
    return OK;
}

EXPORT int cuCtxSynchronize(void) {
    return check_context();
}
EXPORT int cuMemAlloc_v2(void **address, size_t bytes) {
    return IN_CONTEXT(mock_allocate(address, bytes, PLAIN, CURRENT));
}
EXPORT int cuMemAllocManaged(void **address, size_t bytes, unsigned flags) {
    return IN_CONTEXT(flags == 1 || flags == 2 ? mock_allocate(address, bytes, MANAGED, CURRENT)
                                               : INVALID_VALUE);
}
EXPORT int cuMemAllocAsync(void **address, size_t bytes, struct stream *stream) {
    REQUIRE(!stream);
    return IN_CONTEXT(mock_allocate(address, bytes, POOLED, CURRENT));
}
EXPORT int cuMemFree_v2(void *address) {
    return IN_CONTEXT(mock_free(address));
}
EXPORT int cuMemHostRegister_v2(void *address, size_t bytes, unsigned flags) {
    return IN_CONTEXT(flags < 16 ? mock_pin(address, bytes) : INVALID_VALUE);
}
EXPORT int cuMemHostUnregister(void *address) {
    return IN_CONTEXT(mock_free(address));
}

/* Unknown addresses get zeros, and no error. */
EXPORT int cuPointerGetAttributes(unsigned count, const int *attributes, void **data,
                                  const void *address) {
    struct allocation found;
    if (!initialized) return NOT_INITIALIZED;
    bool known = mock_find(address, &found);
    if (!known) found = (struct allocation){.kind = POOLED};
    for (unsigned i = 0; i < count; i++) {
        switch (attributes[i]) {
        case 1: *(void **)data[i] = found.kind == POOLED ? NULL : &contexts[found.device]; break;
        case 2: *(unsigned *)data[i] = !known ? 0 : found.kind == PINNED ? HOST : DEVICE; break;
        case 6: *(unsigned *)data[i] = 0; break;
        case 7: *(uint64_t *)data[i] = found.id; break;
        case 8: *(unsigned *)data[i] = found.kind == MANAGED; break;
        case 9: *(int *)data[i] = known ? found.device : -2; break;
        case 11: *(void **)data[i] = found.base; break;
        case 12: *(size_t *)data[i] = found.bytes; break;
        default: return INVALID_VALUE;
        }
    }
    return OK;
}

EXPORT int cuPointerSetAttribute(const void *value, int attribute, const void *address) {
    struct allocation found;
    return value && attribute == 6 && mock_find(address, &found) ? OK : INVALID_VALUE;
}

EXPORT int cuStreamCreate(struct stream **stream, unsigned flags) {
    return IN_CONTEXT(mock_stream_create(stream, flags, CURRENT));
}
EXPORT int cuStreamQuery(struct stream *stream) {
    return IN_CONTEXT(mock_finish(stream, false, CURRENT));
}
EXPORT int cuStreamSynchronize(struct stream *stream) {
    return IN_CONTEXT(mock_finish(stream, true, CURRENT));
}
EXPORT int cuMemcpyAsync(void *to, const void *from, size_t bytes, struct stream *stream) {
    return IN_CONTEXT(mock_copy(to, 0, from, 0, bytes, 1, stream, CURRENT));
}
EXPORT int cuMemcpy(void *to, const void *from, size_t bytes) {
    return cuMemcpyAsync(to, from, bytes, NULL);
}
EXPORT int cuMemcpyHtoD_v2(void *to, const void *from, size_t bytes) {
    return (uintptr_t)to & DEVICE_BIT ? cuMemcpy(to, from, bytes) : INVALID_VALUE;
}
EXPORT int cuMemcpyDtoH_v2(void *to, const void *from, size_t bytes) {
    return (uintptr_t)from & DEVICE_BIT ? cuMemcpy(to, from, bytes) : INVALID_VALUE;
}

struct side {
    size_t x, y;
    unsigned type;
    char *host, *device, *array;
    size_t pitch;
};

struct rows {
    struct side from, to;
    size_t width, height;
};

static char *start_of(const struct side *side) {
    char *start = side->type == HOST ? side->host : side->device;
    bool fits = side->type == ((uintptr_t)start & DEVICE_BIT ? DEVICE : HOST);
    return fits ? start + side->y * side->pitch + side->x : NULL;
}

/* Within a device, only the pitches that cuMemAllocPitch gives are sure to work. */
EXPORT int cuMemcpy2DAsync_v2(const struct rows *copy, struct stream *stream) {
    char *to = start_of(&copy->to), *from = start_of(&copy->from);
    if (!to || !from ||
        (copy->to.type == copy->from.type && (copy->to.pitch | copy->from.pitch) % 512))
        return INVALID_VALUE;
    return IN_CONTEXT(mock_copy(to, copy->to.pitch, from, copy->from.pitch, copy->width,
                                copy->height, stream, CURRENT));
}

EXPORT int cuIpcGetMemHandle(struct handle *handle, void *address) {
    return IN_CONTEXT(mock_export(handle, address));
}
EXPORT int cuIpcOpenMemHandle_v2(void **address, struct handle handle, unsigned flags) {
    return IN_CONTEXT(flags == 1 ? mock_open(address, handle, CURRENT) : INVALID_VALUE);
}
EXPORT int cuIpcCloseMemHandle(void *address) {
    return IN_CONTEXT(mock_close(address));
}
