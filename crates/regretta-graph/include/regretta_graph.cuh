// The device side of the crate regretta-graph. It includes nothing, so NVRTC compiles it as it is.
#pragma once

// The driver supplies these functions when it loads the PTX. Under nvcc the runtime's headers declare them.
#ifdef __CUDACC_RTC__
extern "C" __device__ void cudaGraphSetConditional(unsigned long long handle, unsigned int value);
extern "C" __device__ int cudaGraphLaunch(struct CUgraphExec_st* graph, struct CUstream_st* stream);
#endif

namespace regretta_graph {

// The instructions of the next two functions exist from sm_90 on. They are comments here, so that one PTX serves every
// GPU, and the crate makes them code where it can.

// Lets a replay start this kernel before the one ahead of it has quite ended, and waits here for that one's results.
//
// Every thread calls it before anything else. A read-only load may be moved ahead of it, so what a kernel of the same
// graph writes must not be read with `__ldg`, nor through a `__restrict__` pointer that this kernel never writes through.
__device__ __forceinline__ void start_early() { asm volatile("// regretta_graph::start_early" ::: "memory"); }

// Once every block has called it, a next kernel that starts early is set up at once. Its blocks then take room on the GPU
// while they wait, so this pays only for small grids.
__device__ __forceinline__ void admit_next() { asm volatile("// regretta_graph::admit_next"); }

// What decides a loop, an IF or a SWITCH. A kernel takes it by value, and `Launch::condition` fills it in; the
// layout is that of `ConditionParameter` on the host.
class Condition {
 public:
  // Call this from one thread of the grid. A loop or an IF takes any value but 0 as true, and a SWITCH takes it as
  // the number of a case. It stays until it is set again.
  __device__ void set(unsigned int value) const {
    // cudaGraphSetConditional is illegal outside a graph, so an eager run gives the host a flag to read.
    if (eager_flag_ != nullptr) {
      *eager_flag_ = value;
    } else {
      cudaGraphSetConditional(handle_, value);
    }
  }

 private:
  unsigned long long handle_;
  unsigned int* eager_flag_;
};

static_assert(sizeof(Condition) == 16, "the host passes two 64-bit words");

// A graph that a kernel can launch. It takes it by value, and `Launch::graph` fills it in.
class DeviceGraph {
 public:
  // Starts it now, beside the graph that is running. Call this from one thread. It returns false if the launch is
  // refused, as it is while an earlier one of this graph is under way.
  __device__ bool launch() const { return launch_into(0x0200000000000000); }

  // The same, but it starts once the graph that is running has ended.
  __device__ bool launch_at_tail() const { return launch_into(0x0100000000000000); }

 private:
  __device__ bool launch_into(unsigned long long stream) const {
    return cudaGraphLaunch(handle_, reinterpret_cast<CUstream_st*>(stream)) == 0;
  }

  CUgraphExec_st* handle_;
};

}  // namespace regretta_graph
