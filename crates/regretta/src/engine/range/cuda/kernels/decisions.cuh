// The operations on one decision, for the calling thread's pair of hands.
//
// `K` is the number of actions, or 0 for any number. With a known number, all loads start before the first is
// used, and nothing is loaded twice.
#pragma once

#include "layout.cuh"

__device__ __forceinline__ float inverse(float x) { return __fdividef(1, x); }
__device__ __forceinline__ double inverse(double x) { return 1 / x; }

// Four times the smallest normal number.
__device__ __forceinline__ float negligible(float) { return 0x1p-124f; }
__device__ __forceinline__ double negligible(double) { return 0x1p-1020; }

// Turns a decision's weights into probabilities.
struct Matching {
  Pair scale, uniform;

  __device__ Matching(Pair total, u32 actions) {
    const bool a = total.a > negligible(total.a), b = total.b > negligible(total.b);
    const Pair part{inverse(a ? total.a : Real(actions)), inverse(b ? total.b : Real(actions))};
    scale = {a ? part.a : 0, b ? part.b : 0};
    uniform = {a ? 0 : part.a, b ? 0 : part.b};
  }

  __device__ Pair operator()(Pair weight) const { return fused(larger(weight, both(0)), scale, uniform); }
};

// A decision's actions, in groups that registers can hold: one group of `K`, or many of one.
template <u32 K>
struct Actions {
  static constexpr u32 GROUP = K > 0 ? K : 1;
  u32 count;
  u32 stride;  // between the actions' cells
  const u32* row_table;

  __device__ u32 groups() const { return K > 0 ? 1 : count; }
  __device__ u32 cell(u32 group, u32 i) const { return (group + i) * stride; }

  __device__ void load_rows(u32 group, u32 (&rows)[GROUP]) const {
    const uint4 four = K > 0 ? *reinterpret_cast<const uint4*>(row_table) : make_uint4(row_table[group], 0, 0, 0);
    const u32 all[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
    for (u32 i = 0; i < GROUP; i++) rows[i] = all[i];
  }

  __device__ void load_cells(const Cell* cells, u32 group, Pair (&to)[GROUP]) const {
#pragma unroll
    for (u32 i = 0; i < GROUP; i++) to[i] = load(cells + cell(group, i));
  }

  // Leaves the last group's weights in `weights`.
  __device__ Matching match(const Cell* cells, Pair (&weights)[GROUP]) const {
    Pair total = both(0);
    for (u32 group = 0; group < groups(); group++) {
      load_cells(cells, group, weights);
#pragma unroll
      for (u32 i = 0; i < GROUP; i++) total = total + larger(weights[i], both(0));
    }
    return Matching(total, K > 0 ? K : count);
  }

  // After `match`. Leaves the last group's values in `values`.
  __device__ Pair mean(const Cell* cells, Matching matching, Rows scratch, Pair (&weights)[GROUP],
                       Pair (&values)[GROUP]) const {
    Pair mean = both(0);
    for (u32 group = 0; group < groups(); group++) {
      u32 rows[GROUP];
      load_rows(group, rows);
      if (K == 0) load_cells(cells, group, weights);
#pragma unroll
      for (u32 i = 0; i < GROUP; i++) {
        values[i] = scratch[rows[i]];
        mean = fused(matching(weights[i]), values[i], mean);
      }
    }
    return mean;
  }
};

template <u32 K>
__device__ __forceinline__ void descend(Actions<K> actions, const Cell* play, Rows scratch, u32 from) {
  Pair weights[actions.GROUP];
  const Matching matching = actions.match(play, weights);
  const Pair reach = scratch[from];
  for (u32 group = 0; group < actions.groups(); group++) {
    u32 rows[actions.GROUP];
    actions.load_rows(group, rows);
    if (K == 0) actions.load_cells(play, group, weights);
#pragma unroll
    for (u32 i = 0; i < actions.GROUP; i++) {
      if (rows[i] != NO_ROW) scratch[rows[i]] = reach * matching(weights[i]);
    }
  }
}

template <u32 K>
__device__ __forceinline__ Pair mean(Actions<K> actions, const Cell* play, Rows scratch) {
  Pair weights[actions.GROUP], values[actions.GROUP];
  return actions.mean(play, actions.match(play, weights), scratch, weights, values);
}

__device__ __forceinline__ Pair best(Actions<0> actions, Rows scratch) {
  Pair best = scratch[actions.row_table[0]];
#pragma unroll 1
  for (u32 action = 1; action < actions.count; action++) best = larger(best, scratch[actions.row_table[action]]);
  return best;
}

__device__ __forceinline__ Real discount(Real old, Real fresh, const Step& step) {
  const Real regret = fma(old, step.before, fresh);
  return regret * (regret > 0 ? step.positive : step.negative);
}

// Updates a decision that plays from the cells at `play`, and returns its value. A predictive rule needs `K` = 0.
template <u32 K>
__device__ __forceinline__ Pair update(Actions<K> actions, Cell* play, const Stage& stage, const Step& this_step,
                                       Rows scratch, u32 reach_row) {
  const bool predicts = K == 0 && stage.predictions_at > 0;
  Cell *regrets = K == 0 ? play - stage.play_at : play, *sums = regrets + stage.sums_at;
  Pair weights[actions.GROUP], values[actions.GROUP], old_sums[actions.GROUP];
  if (K > 0) actions.load_cells(sums, 0, old_sums);
  const Matching matching = actions.match(play, weights);
  const Pair mean = actions.mean(play, matching, scratch, weights, values);
  const Step step = this_step;
  const Pair reach = scratch[reach_row] * both(step.new_weight);
  for (u32 group = 0; group < actions.groups(); group++) {
    if (K == 0) {
      actions.load_cells(play, group, weights);
      actions.load_cells(sums, group, old_sums);
      values[0] = scratch[actions.row_table[group]];
    }
#pragma unroll
    for (u32 i = 0; i < actions.GROUP; i++) {
      const u32 cell = actions.cell(group, i), dither = step.dither;
      store(sums + cell, fused(old_sums[i], both(step.older_weight), reach * matching(weights[i])), dither);
      const Pair old = predicts ? load(regrets + cell) : weights[i];
      const Pair fresh{values[i].a - mean.a, values[i].b - mean.b};
      const Pair regret{discount(old.a, fresh.a, step), discount(old.b, fresh.b, step)};
      store(regrets + cell, regret, dither);
      if (predicts) store(play + cell, fused(regret, both(step.play), fresh * both(step.prediction)), dither);
    }
  }
  return mean;
}
