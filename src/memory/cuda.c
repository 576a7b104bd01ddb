/* NVIDIA's GPUs, through the driver's own interface. */
#include "memory/driver.h"

#include <dlfcn.h>

static struct {
    EACH_CUDA_CALL(DECLARE_CALL)
    EACH_OPTIONAL_CUDA_CALL(DECLARE_CALL)
} calls;

static bool load(struct gpu_driver *driver, void *library) {
    calls.cuCtxGetId = dlsym(library, "cuCtxGetId"); /* From CUDA 12. */
#define FIND_CUDA(name, cuda, ...) FIND_COMMON(name, #cuda)
    return library EACH_CUDA_CALL(FIND_CALL) EACH_COMMON_CALL(FIND_CUDA);
}

/* Stream-ordered and virtual-memory allocations belong to no context. Retaining a primary context
 * that is not active would make it. */
static void *context_for(int ordinal) {
    void *context = NULL;
    int device, active = 0;
    if (!calls.cuDeviceGet(&device, ordinal))
        calls.cuDevicePrimaryCtxGetState(device, &(unsigned){0}, &active);
    if (active && !calls.cuDevicePrimaryCtxRetain(&context, device))
        calls.cuDevicePrimaryCtxRelease_v2(device);
    else
        calls.cuCtxGetCurrent(&context);
    return context;
}

/* Until the program has initialised the driver, the query fails and changes nothing. */
static bool locate(const void *address, struct gpu_allocation *allocation, struct gpu *owner) {
    static const int asked[] = {POINTER_MEMORY_TYPE,      POINTER_IS_MANAGED, POINTER_SYNC_MEMOPS,
                                POINTER_DEVICE_ORDINAL,   POINTER_CONTEXT,    POINTER_BUFFER_ID,
                                POINTER_RANGE_START_ADDR, POINTER_RANGE_SIZE};
    unsigned type = 0, managed = 0, synchronous = 0;
    void *answers[] = {&type,           &managed,        &synchronous,      &owner->ordinal,
                       &owner->context, &allocation->id, &allocation->base, &allocation->bytes};
    if (calls.cuPointerGetAttributes(COUNT_OF(asked), asked, answers, address) ||
        (type != CUDA_DEVICE && !managed))
        return false;
    allocation->is_managed = managed;
    /* Or the program's cudaMemcpy may return before its data is there for other streams. */
    if (owner->context && !synchronous)
        calls.cuPointerSetAttribute(&(unsigned){1}, POINTER_SYNC_MEMOPS, address);
    if (!owner->context) owner->context = context_for(owner->ordinal);
    if (owner->context && calls.cuCtxGetId) calls.cuCtxGetId(owner->context, &owner->context_id);
    return true;
}

static bool enter(const struct gpu *gpu, int *previous) {
    *previous = 0;
    return gpu_check(gpu, "cuCtxPushCurrent", calls.cuCtxPushCurrent_v2(gpu->context));
}

static void leave(int previous) {
    (void)previous;
    calls.cuCtxPopCurrent_v2(&(void *){NULL});
}

static struct cuda_side side(const void *address, size_t pitch, bool on_host) {
    return on_host
               ? (struct cuda_side){.memory_type = CUDA_HOST, .host = address, .pitch = pitch}
               : (struct cuda_side){.memory_type = CUDA_DEVICE, .device = address, .pitch = pitch};
}

static void start(const struct gpu *gpu, const struct gpu_copy *copy, void *stream) {
    struct cuda_copy rows = {side(copy->from, copy->from_pitch, !copy->to_host),
                             side(copy->to, copy->to_pitch, copy->to_host), copy->width,
                             copy->rows};
    if (copy->rows > 1)
        gpu_check(gpu, "cuMemcpy2DAsync", calls.cuMemcpy2DAsync_v2(&rows, stream));
    else
        gpu_check(gpu, "cuMemcpyAsync",
                  calls.cuMemcpyAsync(copy->to, copy->from, copy->width, stream));
}

static const char *error_name(int error) {
    const char *name;
    return calls.cuGetErrorName(error, &name) ? "an unknown error" : name;
}

/* /dev/nvidiactl may be made only at first use, and /dev/dxg is WSL's. */
struct gpu_driver cuda_driver = {.kind = "cuda",
                                 .library = "libcuda.so",
                                 .file = "libcuda.so.1",
                                 .signs = {"/dev/nvidiactl", "/proc/driver/nvidia", "/dev/dxg"},
                                 .load = load,
                                 .locate = locate,
                                 .enter = enter,
                                 .leave = leave,
                                 .copy = start,
                                 .error_name = error_name};
