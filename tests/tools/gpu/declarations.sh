# memory/vendors.h agrees with the vendors' headers, where they are installed. CUDA_HOME and
# ROCM_PATH say where.
source "$SOURCE/tests/tools/lib.bash"
cuda=${CUDA_HOME:-/usr/local/cuda}/include hip=${ROCM_PATH:-/opt/rocm}/include
[[ -e $cuda/cuda.h || -e $hip/hip/hip_runtime_api.h ]] || skip "no vendor's headers are installed"

cat >check.cpp <<'END'
#include <stddef.h>
#include <stdint.h>
#include <type_traits>
namespace ours {
#include "memory/vendors.h"
}
using namespace ours;

/* Parameters are passed alike if they are as long, and structures on both sides or on neither. */
template <class Result, class... Theirs, class... Ours>
constexpr bool alike(Result (*)(Theirs...), int (*)(Ours...)) {
    return sizeof(Result) == sizeof(int) &&
           ((sizeof(Theirs) == sizeof(Ours) && std::is_class_v<Theirs> == std::is_class_v<Ours>) && ...);
}
#define CALL(name, ...) static_assert(alike(name, (int (*)(__VA_ARGS__))nullptr));
#define SAME(one, other) static_assert((long)(one) == (long)(other));

#ifdef CUDA
#include <cuda.h>
#define COMMON(name, cuda, hip, ...) CALL(cuda, __VA_ARGS__)
EACH_COMMON_CALL(COMMON) EACH_CUDA_CALL(CALL) EACH_OPTIONAL_CUDA_CALL(CALL)
SAME(NOT_READY, CUDA_ERROR_NOT_READY) SAME(STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING)
SAME(REGISTER_PORTABLE, CU_MEMHOSTREGISTER_PORTABLE)
SAME(IPC_LAZY_PEER_ACCESS, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
SAME(CUDA_HOST, CU_MEMORYTYPE_HOST) SAME(CUDA_DEVICE, CU_MEMORYTYPE_DEVICE)
#define ATTRIBUTE(name) SAME(POINTER_##name, CU_POINTER_ATTRIBUTE_##name)
ATTRIBUTE(CONTEXT) ATTRIBUTE(MEMORY_TYPE) ATTRIBUTE(SYNC_MEMOPS) ATTRIBUTE(BUFFER_ID)
ATTRIBUTE(IS_MANAGED) ATTRIBUTE(DEVICE_ORDINAL) ATTRIBUTE(RANGE_START_ADDR) ATTRIBUTE(RANGE_SIZE)
#define FIELD(our, their) SAME(offsetof(cuda_copy, our), offsetof(CUDA_MEMCPY2D, their))
FIELD(from.memory_type, srcMemoryType) FIELD(from.host, srcHost) FIELD(from.device, srcDevice)
FIELD(from.pitch, srcPitch) FIELD(to.memory_type, dstMemoryType) FIELD(to.host, dstHost)
FIELD(to.device, dstDevice) FIELD(to.pitch, dstPitch) FIELD(width, WidthInBytes) FIELD(rows, Height)
SAME(sizeof(cuda_copy), sizeof(CUDA_MEMCPY2D))
#else
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#define COMMON(name, cuda, hip, ...) CALL(hip, __VA_ARGS__)
EACH_COMMON_CALL(COMMON) EACH_HIP_CALL(CALL)
SAME(NOT_READY, hipErrorNotReady) SAME(STREAM_NON_BLOCKING, hipStreamNonBlocking)
SAME(REGISTER_PORTABLE, hipHostRegisterPortable) SAME(HIP_COPY_DEFAULT, hipMemcpyDefault)
SAME(POINTER_BUFFER_ID, HIP_POINTER_ATTRIBUTE_BUFFER_ID)
SAME(HIP_VERSION < HIP_6 ? HIP_5_DEVICE : HIP_6_DEVICE, hipMemoryTypeDevice)
static_assert(hipIpcMemLazyEnablePeerAccess == IPC_LAZY_PEER_ACCESS || HIP_VERSION < HIP_6);
#define FIELD(our, their) SAME(offsetof(hip_attributes, our), offsetof(hipPointerAttribute_t, their))
FIELD(device, device) FIELD(is_managed, isManaged)
SAME(sizeof(hip_attributes), sizeof(hipPointerAttribute_t))
#endif
END
check=(c++ -std=c++17 -fsyntax-only -w "-I$SOURCE/src" check.cpp)
[[ ! -e $cuda/cuda.h ]] || expect_status 0 "${check[@]}" -DCUDA "-I$cuda"
[[ ! -e $hip/hip/hip_runtime_api.h ]] || expect_status 0 "${check[@]}" "-I$hip"
