// Kernels for the tests and the example. All data are 32-bit unsigned integers.
#include "regretta_graph.cuh"

using regretta_graph::Condition;

// y = a * x + y, with a thread for each of the n elements.
extern "C" __global__ void axpy(unsigned a, const unsigned* x, unsigned* y, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

// Counts a turn, and goes on until the count is a multiple of `turns`. Runs as one thread.
extern "C" __global__ void count(unsigned* counter, unsigned turns, Condition again) {
  again.set(++*counter % turns != 0);
}

// As `count`, but relies on the condition being true until it is cleared.
extern "C" __global__ void count_and_only_clear(unsigned* counter, unsigned turns, Condition again) {
  if (++*counter % turns == 0) again.set(false);
}

// Each block fills `words` words of dynamic shared memory with 0, 1, 2, ... and adds their sum to its own
// total. It then waits for the whole grid, which ends only if all blocks are resident at once.
extern "C" __global__ void sum_shared_and_meet(unsigned* totals, unsigned* arrivals, unsigned words) {
  extern __shared__ unsigned shared[];
  for (unsigned i = threadIdx.x; i < words; i += blockDim.x) shared[i] = i;
  __syncthreads();
  if (threadIdx.x != 0) return;

  unsigned sum = 0;
  for (unsigned i = 0; i < words; i++) sum += shared[i];
  totals[blockIdx.x] += sum;

  const unsigned everyone = (atomicAdd(arrivals, 1) / gridDim.x + 1) * gridDim.x;
  while (atomicAdd(arrivals, 0) < everyone) {
  }
}
