// Stands in for both libcuda and libamdhip64. Device memory is host memory, and whatever the module, its one
// kernel is out[i] = in[i] + addend + bias. The CUDA half is checked against the prototypes of cuda.h.
#include <cstdlib>
#include <cstring>
#include <cuda.h>

static int bias, linked;
static int status(bool valid) { return valid ? 0 : 1; }
static int launch(unsigned threads, void **args) {
  for (unsigned i = 0; i < threads; i++) (*(int **)args[1])[i] = (*(int **)args[0])[i] + *(int *)args[2] + bias;
  return 0;
}

#define SIZES unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared
#define BOTH(cuda, hip, parameters, ...)                        \
  extern "C" int hip parameters { return __VA_ARGS__; }         \
  CUresult cuda parameters { return CUresult((__VA_ARGS__)); }
#define CUDA(name, parameters, ...) \
  CUresult name parameters { return CUresult((__VA_ARGS__)); }

BOTH(cuInit, hipInit, (unsigned flags), status(flags == 0))
BOTH(cuDeviceGet, hipDeviceGet, (CUdevice *device, int index), (*device = index, 0))
BOTH(cuDeviceGetName, hipDeviceGetName, (char *name, int size, CUdevice), (strncpy(name, "Mock GPU", size), 0))
BOTH(cuMemAlloc, hipMalloc, (CUdeviceptr *address, size_t size), (*address = (CUdeviceptr)malloc(size), 0))
BOTH(cuMemFree, hipFree, (CUdeviceptr address), (free((void *)address), 0))
BOTH(cuMemcpyHtoD, hipMemcpyHtoD, (CUdeviceptr to, const void *from, size_t n), (memcpy((void *)to, from, n), 0))
BOTH(cuMemcpyDtoH, hipMemcpyDtoH, (void *to, CUdeviceptr from, size_t n), (memcpy(to, (void *)from, n), 0))
BOTH(cuCtxSynchronize, hipDeviceSynchronize, (), 0)
BOTH(cuModuleLoadData, hipModuleLoadData, (CUmodule *module, const void *image),
     (*module = (CUmodule)&bias, bias = 0, status(memcmp(image, "\177ELF", 4) == 0)))
BOTH(cuModuleUnload, hipModuleUnload, (CUmodule module), status(module == (CUmodule)&bias))
BOTH(cuModuleGetFunction, hipModuleGetFunction, (CUfunction *, CUmodule, const char *name), strcmp(name, "add") ? 500 : 0)
BOTH(cuModuleGetGlobal, hipModuleGetGlobal, (CUdeviceptr *address, size_t *size, CUmodule, const char *name),
     (*address = (CUdeviceptr)&bias, *size = sizeof bias, status(strcmp(name, "bias") == 0)))
BOTH(cuLaunchKernel, hipModuleLaunchKernel, (CUfunction, SIZES, CUstream, void **args, void **extra),
     extra ? 1 : launch(gx * gy * gz * bx * by * bz, args))
BOTH(cuLaunchCooperativeKernel, hipModuleLaunchCooperativeKernel, (CUfunction, SIZES, CUstream, void **args),
     launch(gx * gy * gz * bx * by * bz, args))

CUDA(cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice), 0)
CUDA(cuCtxSetCurrent, (CUcontext), 0)
CUDA(cuDeviceGetAttribute, (int *value, CUdevice_attribute which, CUdevice),
     (*value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 8 : which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 6 : -1, 0))
CUDA(cuFuncSetAttribute, (CUfunction, CUfunction_attribute which, int),
     status(which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES))
CUDA(cuLinkCreate, (unsigned, CUjit_option *, void **, CUlinkState *), linked = 0)
CUDA(cuLinkAddData, (CUlinkState, CUjitInputType type, void *text, size_t size, const char *, unsigned, CUjit_option *, void **),
     (linked++, status(type == CU_JIT_INPUT_PTX && strlen((char *)text) + 1 == size &&
                       !strstr((char *)text, "sm_90") && !strstr((char *)text, ".cluster"))))
CUDA(cuLinkComplete, (CUlinkState, void **cubin, size_t *), (*cubin = (void *)"\177ELF", status(linked)))
CUDA(cuLinkDestroy, (CUlinkState), 0)

extern "C" int hipGetDeviceProperties(char *properties, int) { return strcpy(properties + 396, "gfx90a:xnack-"), 0; }
