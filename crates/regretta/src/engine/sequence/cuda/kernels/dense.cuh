// A dense matrix game. The arithmetic is that of `cpu/dense.rs`, operation for operation, with a warp for its lanes.
// Every vector is filled up with zeros to a multiple of a warp, and so is each row of a table, to `width`.
#pragma once

#include "sweeps.cuh"

// `BAND` in `plan/sequence/matrix.rs`.
constexpr u32 BAND = 64;

// The sum of `term(index)` below `end`, in the first lane of the warp that calls it.
template <class Term>
__device__ __forceinline__ Real add_by_lanes(u32 end, Term term) {
  Real sum = 0;
#pragma unroll 16
  for (u32 index = threadIdx.x % WARP; index < end; index += WARP) sum += term(index);
  for (int half = WARP / 2; half > 0; half /= 2) sum += __shfl_down_sync(~0u, sum, half);
  return sum;
}

// A warp to a row.
extern "C" __global__ void row_values(const Real* __restrict__ table, const Real* __restrict__ other, Real* values,
                                      u32 rows, u32 width) {
  const u32 row = (blockIdx.x * blockDim.x + threadIdx.x) / WARP;
  if (row >= rows) return;
  const Real* payoffs = table + size_t(row) * width;
  const Real value = add_by_lanes(width, [&](u32 column) { return payoffs[column] * other[column]; });
  if (threadIdx.x % WARP == 0) values[row] = value;
}

// A thread to a column of a band.
extern "C" __global__ void band_shares(const Real* __restrict__ table, const Real* __restrict__ other, Real* shares,
                                       u32 rows, u32 width) {
  const u32 index = blockIdx.x * blockDim.x + threadIdx.x;
  const u32 first = index / width * BAND, column = index % width;
  if (first >= rows) return;
  const u32 end = min(first + BAND, rows);
  Real sum = 0;
#pragma unroll 16
  for (u32 row = first; row < end; row++) sum += table[size_t(row) * width + column] * other[row];
  shares[index] = sum;
}

extern "C" __global__ void column_values(const Real* __restrict__ shares, Real* values, u32 rows, u32 width,
                                         u32 is_negated) {
  const u32 column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= width) return;
  Real sum = 0;
#pragma unroll 16
  for (u32 band = 0; band < (rows + BAND - 1) / BAND; band++) sum += shares[band * width + column];
  values[column] = is_negated ? Real(0) - sum : sum;
}

// The same sum for all threads of the block. It waits for their earlier writes.
template <class Term>
__device__ __forceinline__ Real add_for_block(u32 end, Term term) {
  __shared__ Real shared;
  __syncthreads();
  if (threadIdx.x < WARP) {
    const Real sum = add_by_lanes(end, term);
    if (threadIdx.x == 0) shared = sum;
  }
  __syncthreads();
  return shared;
}

// One block for a player.
extern "C" __global__ void __launch_bounds__(1024)
    update(const Real* values, const Discounts* table, Real* regrets, Real* strategy, double* sums, u32 actions,
           u32 ahead) {
  const Discounts discounts = table[ahead];
  const u32 width = (actions + WARP - 1) / WARP * WARP;
  const Real value = add_for_block(width, [&](u32 action) { return strategy[action] * values[action]; });
  for (u32 action = threadIdx.x; action < actions; action += blockDim.x) {
    const double played = strategy[action];
    sums[action] = sums[action] * discounts.sums + (played + discounts.extra_reach * played);
    const Real gain = values[action] - value;
    Real regret = regrets[action] * discounts.before + gain;
    regret *= regret > 0 ? discounts.positive : discounts.negative;
    regret = fabs(regret) > negligible(regret) ? regret : Real(0);
    regrets[action] = regret;
    const Real weight = regret * discounts.play + gain * discounts.prediction;
    strategy[action] = weight > 0 ? weight : Real(0);
  }
  const Real total = add_for_block(width, [&](u32 action) { return strategy[action]; });
  for (u32 action = threadIdx.x; action < actions; action += blockDim.x) {
    const Real probability = total > 0 ? strategy[action] / total : Real(1) / Real(actions);
    strategy[action] = probability + discounts.added_probability;
  }
}
