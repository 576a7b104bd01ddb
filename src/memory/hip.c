/* AMD's GPUs, through HIP. */
#include "memory/driver.h"

#include <dlfcn.h>

static struct {
    EACH_HIP_CALL(DECLARE_CALL)
    const char *(*hipGetErrorName)(int);
    int (*hsa_system_get_info)(int, void *);
} calls;

static bool load(struct gpu_driver *driver, void *library) {
    calls.hsa_system_get_info = dlsym(library, "hsa_system_get_info");
#define FIND_HIP(name, cuda, hip, ...) FIND_COMMON(name, #hip)
    return library EACH_HIP_CALL(FIND_CALL) FIND_CALL(hipGetErrorName, ) EACH_COMMON_CALL(FIND_HIP);
}

static bool locate(const void *address, struct gpu_allocation *allocation, struct gpu *owner) {
    /* Any call would initialise HIP. The runtime beneath it refuses until the program has. */
    if (calls.hsa_system_get_info && calls.hsa_system_get_info(0, &(uint64_t){0})) return false;
    struct hip_attributes found = {0};
    int version = 0, error = calls.hipPointerGetAttributes(&found, address);
    calls.hipRuntimeGetVersion(&version);
    bool is_ours = !error && (found.is_managed ||
                              found.memory_type == (version < HIP_6 ? HIP_5_DEVICE : HIP_6_DEVICE));
    if (is_ours)
        error =
            calls.hipMemGetAddressRange((void **)&allocation->base, &allocation->bytes, address) ||
            calls.hipPointerGetAttribute(&allocation->id, POINTER_BUFFER_ID, address);
    if (error) calls.hipGetLastError(); /* Or the program would take it for its own. */
    owner->ordinal = found.device;
    allocation->is_managed = found.is_managed;
    return is_ours;
}

static bool enter(const struct gpu *gpu, int *previous) {
    return gpu_check(gpu, "hipGetDevice", calls.hipGetDevice(previous)) &&
           gpu_check(gpu, "hipSetDevice", calls.hipSetDevice(gpu->ordinal));
}

static void leave(int previous) {
    calls.hipSetDevice(previous);
    calls.hipGetLastError();
}

static void start(const struct gpu *gpu, const struct gpu_copy *copy, void *stream) {
    if (copy->rows > 1)
        gpu_check(gpu, "hipMemcpy2DAsync",
                  calls.hipMemcpy2DAsync(copy->to, copy->to_pitch, copy->from, copy->from_pitch,
                                         copy->width, copy->rows, HIP_COPY_DEFAULT, stream));
    else
        gpu_check(
            gpu, "hipMemcpyAsync",
            calls.hipMemcpyAsync(copy->to, copy->from, copy->width, HIP_COPY_DEFAULT, stream));
}

static const char *error_name(int error) {
    return calls.hipGetErrorName(error);
}

struct gpu_driver hip_driver = {.kind = "rocm",
                                .library = "libamdhip64",
                                .file = "libamdhip64.so",
                                .signs = {"/dev/kfd"},
                                .load = load,
                                .locate = locate,
                                .enter = enter,
                                .leave = leave,
                                .copy = start,
                                .error_name = error_name};
