// The device side of the crate regretta-graph. It includes nothing, so NVRTC compiles it as it is.
#pragma once

// The driver supplies this function when it loads the PTX. Under nvcc the runtime's headers declare it.
#ifdef __CUDACC_RTC__
extern "C" __device__ void cudaGraphSetConditional(unsigned long long handle, unsigned int value);
#endif

namespace regretta_graph {

// Whether the loop of a `Graph::repeat` takes another turn. A kernel takes it by value, and
// `Launch::condition` fills it in; the layout is that of `ConditionParameter` on the host.
class Condition {
 public:
  // Call this from one thread of the grid. The condition is true when a loop starts, and keeps its
  // value from turn to turn.
  __device__ void set(bool again) const {
    // cudaGraphSetConditional is illegal outside a graph, so an eager run gives the host a flag to read.
    if (eager_flag_ != nullptr) {
      *eager_flag_ = again;
    } else {
      cudaGraphSetConditional(handle_, again);
    }
  }

 private:
  unsigned long long handle_;
  unsigned int* eager_flag_;
};

static_assert(sizeof(Condition) == 16, "the host passes two 64-bit words");

}  // namespace regretta_graph
