// Kernels for the tests, the examples and the benchmark.
#include "regretta_graph.cuh"

using regretta_graph::Condition;

// y = a * x + y, with a thread for each of the n elements.
extern "C" __global__ void axpy(unsigned a, const unsigned* x, unsigned* y, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

// The least that a kernel can do and still be seen.
extern "C" __global__ void tick(unsigned* counters) { counters[threadIdx.x] += 1; }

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

// Sets a condition to a number. Runs as one thread.
extern "C" __global__ void choose(const unsigned* value, Condition condition) { condition.set(*value); }

__device__ unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// Each block takes `duration` nanoseconds, and raises `end` to the time at which it ends.
extern "C" __global__ void spin(unsigned long long duration, unsigned long long* end) {
  if (threadIdx.x == 0) {
    const unsigned long long start = nanoseconds();
    unsigned long long now = start;
    while (now - start < duration) now = nanoseconds();
    atomicMax(end, now);
  }
  __syncthreads();
}

// Counts the threads whose block and place in it are the last along y, and then those that are along z.
extern "C" __global__ void count_threads(unsigned* counts) {
  if (blockIdx.y + 1 == gridDim.y && threadIdx.y + 1 == blockDim.y) atomicAdd(counts, 1);
  if (blockIdx.z + 1 == gridDim.z && threadIdx.z + 1 == blockDim.z) atomicAdd(counts + 1, 1);
}

// As `tick`, but it starts early.
extern "C" __global__ void early_tick(unsigned* counters) {
  regretta_graph::admit_next();
  regretta_graph::start_early();
  counters[threadIdx.x] += 1;
}

// Each block takes `duration` nanoseconds, and then adds 1 to the next block's number to get its own.
extern "C" __global__ void early_shift(unsigned long long duration, const unsigned* from, unsigned* to) {
  regretta_graph::admit_next();
  regretta_graph::start_early();
  const unsigned next = from[(blockIdx.x + 1) % gridDim.x];
  const unsigned long long start = nanoseconds();
  while (nanoseconds() - start < duration) {
  }
  to[blockIdx.x] = next + 1;
}
