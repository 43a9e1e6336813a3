// A stand-in for NVIDIA's driver, which runs nothing. Each macro below can be set with -D.

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef VERSION
#define VERSION 12080
#endif
// What every function returns. The toolkit's stub returns 34.
#ifndef RESULT
#define RESULT 0
#endif
#ifndef INIT_RESULT
#define INIT_RESULT RESULT
#endif
#ifndef RETAIN_RESULT
#define RETAIN_RESULT RESULT
#endif
#ifndef COMPUTE_MAJOR
#define COMPUTE_MAJOR 9
#endif
#ifndef MPS
#define MPS 0
#endif

static pid_t starter;

// The real driver may hang in a fork of the process that started it. This one aborts there, so that tests notice.
static int result(void) {
  if (starter != 0 && starter != getpid()) abort();
  return RESULT;
}

int cuInit(unsigned flags) {
  if (starter != 0 && starter != getpid()) return 3;
  starter = getpid();
  return INIT_RESULT;
}

int cuDriverGetVersion(int *version) {
  *version = VERSION;
  return RESULT;
}

int cuGetErrorString(int code, const char **text) {
  *text = code == 46 ? "CUDA-capable device(s) is/are busy or unavailable" : NULL;
  return RESULT;
}

int cuDeviceGetCount(int *count) {
  *count = 1;
  return result();
}

int cuDeviceGetName(char *name, int length, int device) {
  strncpy(name, "Mock", length);
  return result();
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  enum { COMPUTE_CAPABILITY_MAJOR = 75, MPS_ENABLED = 133 };
  *value = attribute == COMPUTE_CAPABILITY_MAJOR ? COMPUTE_MAJOR : attribute == MPS_ENABLED ? MPS : 1;
  return result();
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
  *bytes = 1 << 30;
  return result();
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
  *context = &starter;
  return RETAIN_RESULT;
}

// Every stream is its own context, but for the default one, which is in the primary context.
int cuStreamGetCtx(void *stream, void **context) {
  *context = stream ? stream : &starter;
  return result();
}

int cuCtxGetDevice(int *device) {
  *device = 0;
  return result();
}

int cuMemAlloc_v2(unsigned long long *address, size_t bytes) {
  *address = 1 << 20;
  return result();
}

int cuFuncGetAttribute(int *value, int attribute, void *function) {
  enum { MAX_THREADS_PER_BLOCK = 0 };
  *value = attribute == MAX_THREADS_PER_BLOCK ? 1024 : 0;
  return result();
}

// Every parameter is a condition.
int cuFuncGetParamInfo(void *function, size_t index, size_t *offset, size_t *bytes) {
  *bytes = 16;
  return result();
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void *function, int threads, size_t bytes) {
  *blocks = 1;
  return result();
}

// Adds a conditional node, whose array of bodies is the fifth word of CUgraphNodeParams.
int cuGraphAddNode_v2(void *node, void *graph, void *after, void *edges, size_t count, void **parameters) {
  static void *bodies[2];
  parameters[4] = bodies;
  return result();
}

#define IDLE(name) \
  int name(void) { return result(); }

IDLE(cuCtxGetStreamPriorityRange) IDLE(cuCtxPopCurrent_v2) IDLE(cuCtxPushCurrent_v2) IDLE(cuDeviceGet)
IDLE(cuDeviceGetUuid_v2) IDLE(cuDeviceGraphMemTrim) IDLE(cuDevicePrimaryCtxRelease_v2) IDLE(cuEventCreate)
IDLE(cuEventDestroy_v2) IDLE(cuEventElapsedTime) IDLE(cuEventQuery) IDLE(cuEventRecord)
IDLE(cuEventSynchronize) IDLE(cuFuncSetAttribute) IDLE(cuGraphAddChildGraphNode) IDLE(cuGraphAddEmptyNode)
IDLE(cuGraphAddDependencies_v2) IDLE(cuGraphAddEventRecordNode) IDLE(cuGraphAddEventWaitNode) IDLE(cuGraphAddHostNode)
IDLE(cuGraphAddKernelNode_v2) IDLE(cuGraphAddMemAllocNode) IDLE(cuGraphAddMemFreeNode)
IDLE(cuGraphAddMemcpyNode) IDLE(cuGraphAddMemsetNode) IDLE(cuGraphConditionalHandleCreate) IDLE(cuGraphCreate)
IDLE(cuGraphDestroy) IDLE(cuGraphExecDestroy) IDLE(cuGraphExecKernelNodeSetParams_v2)
IDLE(cuGraphExecUpdate_v2) IDLE(cuGraphInstantiateWithFlags) IDLE(cuGraphKernelNodeSetAttribute)
IDLE(cuGraphLaunch) IDLE(cuGraphUpload) IDLE(cuLaunchCooperativeKernel) IDLE(cuLaunchHostFunc)
IDLE(cuLaunchKernel) IDLE(cuMemAllocAsync) IDLE(cuMemFreeAsync) IDLE(cuMemFreeHost) IDLE(cuMemFree_v2)
IDLE(cuMemGetInfo_v2) IDLE(cuMemHostAlloc) IDLE(cuMemcpyAsync) IDLE(cuMemcpyDtoHAsync_v2)
IDLE(cuMemcpyHtoDAsync_v2) IDLE(cuMemsetD16Async) IDLE(cuMemsetD32Async) IDLE(cuMemsetD8Async)
IDLE(cuModuleGetFunction) IDLE(cuModuleLoadDataEx) IDLE(cuModuleUnload) IDLE(cuStreamBeginCaptureToGraph)
IDLE(cuStreamBeginCapture_v2) IDLE(cuStreamCreate) IDLE(cuStreamDestroy_v2) IDLE(cuStreamEndCapture)
IDLE(cuStreamGetCaptureInfo_v2) IDLE(cuStreamQuery) IDLE(cuStreamSynchronize) IDLE(cuStreamWaitEvent)
