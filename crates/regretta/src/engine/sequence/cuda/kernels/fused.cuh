// A whole stretch in one cooperative launch: its iterations, its evaluation, and the decision to continue.
// The grid has one block for each tile of a pass. Whoever includes this defines `Real`.
#pragma once

#include "regretta_graph.cuh"
#include "steps.cuh"

// A barrier over all blocks, in two halves so that work which needs no other block can go between them.
struct GridBarrier {
  u32* arrivals;
  u32 awaited;

  __device__ void arrive() {
    if (gridDim.x == 1) return;
    awaited += gridDim.x;
    __syncthreads();
    if (threadIdx.x == 0) asm volatile("red.release.gpu.add.u32 [%0], 1;" ::"l"(arrivals) : "memory");
  }

  __device__ void wait() const {
    if (gridDim.x > 1 && threadIdx.x == 0) {
      u32 seen;
      do {
        asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(arrivals) : "memory");
      } while (int(seen - awaited) < 0);
    }
    __syncthreads();
  }

  __device__ void sync() {
    arrive();
    wait();
  }
};

// Spreads and publishes the reach of a pass's players. Without a barrier after it, no other block may read it.
template <class Place>
__device__ __forceinline__ void spread_pass(const Place& place, u32 pass, bool average, GridBarrier& barrier) {
  if (place.trunk(pass).part.has_choices) {
    if (Place::RESIDENT || blockIdx.x == 0) spread_trunk(place, pass, average);
    if (!Place::RESIDENT) barrier.sync();
  }
  spread_tile(place, pass, average);
}

template <class Place>
__device__ __forceinline__ void spread_all(const Place& place, bool average, GridBarrier& barrier) {
  for (u32 pass = 0; pass < place.buffers.setup.passes; pass++) spread_pass(place, pass, average, barrier);
  barrier.sync();
}

template <class Place>
__device__ __forceinline__ void iterate(const Place& place, const Discounts& discounts, GridBarrier& barrier) {
  const Setup& setup = place.buffers.setup;
#pragma unroll 1
  for (u32 pass = 0; pass < setup.passes; pass++) {
    const bool has_choices = place.trunk(pass).part.has_choices;
    // A trunk needs every tile's values. Players who update together read the reach that they will replace.
    const bool must_wait = has_choices || setup.passes < setup.players;
    value_tile(place, pass);
    if (must_wait) barrier.arrive();
    update_tile(place, pass, discounts);
    if (must_wait) barrier.wait();
    if (has_choices && (Place::RESIDENT || blockIdx.x == 0)) update_trunk(place, pass, discounts);
    spread_pass(place, pass, false, barrier);
    barrier.sync();
  }
}

// Leaves the result with block 0, and the evaluated strategy's reach in place of the current one's.
template <class Place>
__device__ __forceinline__ void evaluate(const Place& place, GridBarrier& barrier) {
  const Setup& setup = place.buffers.setup;
  spread_all(place, setup.average, barrier);
  for (u32 pass = 0; pass < setup.passes; pass++) evaluate_tile(place, pass);
  barrier.sync();
  if (blockIdx.x > 0) return;
  for (u32 pass = 0; pass < setup.passes; pass++) evaluate_trunk(place, pass);
}

// As `Evaluation` computes it on the host, but in the plan's units. Their scale is a power of two.
__device__ __forceinline__ double exploitability(const double* roots, const Setup& setup) {
  double nash_conv = 0;
  for (u32 player = 0; player < setup.players; player++) {
    const double value = roots[2 * player];
    nash_conv += fmax(roots[2 * player + 1], value) - value;
  }
  return nash_conv / setup.players;
}

template <class Place>
__device__ __forceinline__ void take_stretch(const Place& place, regretta_graph::Condition again) {
  const auto& buffers = place.buffers;
  Control& control = *buffers.control;
  const u32 begin = control.cursor;
  const Stretch stretch = control.stretches[control.stretch];
  GridBarrier barrier{&control.arrivals, control.awaited};

  // Reach is not kept between launches. The barrier here also lets block 0 write the control block later.
  spread_all(place, false, barrier);
#pragma unroll 1
  for (u32 cursor = begin; cursor < stretch.end; cursor++) {
    typename Place::HeldDiscounts discounts = buffers.discounts[cursor];
    iterate(place, discounts, barrier);
  }
  if (stretch.evaluated) evaluate(place, barrier);

  if (blockIdx.x > 0 || threadIdx.x > 0) return;
  const bool reached = stretch.evaluated && exploitability(buffers.roots, buffers.setup) <= control.target;
  if (stretch.evaluated) control.evaluated_at = stretch.end;
  control.cursor = stretch.end;
  control.awaited = barrier.awaited;
  again.set(++control.stretch < control.stretch_count && !reached);
}

// The most that leave a thread enough registers.
constexpr u32 MAX_THREADS = 768;

extern "C" __global__ void __launch_bounds__(MAX_THREADS, 1) streamed_stretch(PARAMETERS, regretta_graph::Condition again) {
  const Buffers<Real> buffers{ARGUMENTS};
  take_stretch(Streamed<Real>{buffers}, again);
}

constexpr u32 MAX_RESIDENT_THREADS = 512;

extern "C" __global__ void __launch_bounds__(MAX_RESIDENT_THREADS, 1)
    resident_stretch(PARAMETERS, regretta_graph::Condition again) {
  extern __shared__ uint4 shared[];
  const Buffers<Real> buffers{ARGUMENTS};
  const Resident<Real> place{buffers, reinterpret_cast<u8*>(shared)};
  place.load();
  take_stretch(place, again);
  place.store();
}
