// The operations on one decision, for the calling thread's pair of hands.
//
// `K` is the number of actions, or 0 for any number. With a known number, all loads start before the first is
// used, and nothing is loaded twice.
#pragma once

#include "layout.cuh"

// Approximates 1 / x. x must be a normal number.
__device__ __forceinline__ float inverse(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// Two iterations of Newton's method. A division would call a routine for the other numbers, and registers would spill.
__device__ __forceinline__ double inverse(double x) {
  double guess;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  guess = fma(fma(-x, guess, 1.0), guess, guess);
  return fma(fma(-x, guess, 1.0), guess, guess);
}

// Four times the smallest normal number.
__device__ __forceinline__ float negligible(float) { return 0x1p-124f; }
__device__ __forceinline__ double negligible(double) { return 0x1p-1020; }

__device__ __forceinline__ Pair safe_inverse(Pair x) {
  x = larger(x, both(negligible(x.a)));
  return {inverse(x.a), inverse(x.b)};
}

// Regret matching: turns a decision's weights into probabilities.
struct Matching {
  Pair total, scale, uniform;

  __device__ Matching(Pair total, u32 actions) : total(total) {
    const bool a = total.a > negligible(total.a), b = total.b > negligible(total.b);
    const Pair part{inverse(a ? total.a : Real(actions)), inverse(b ? total.b : Real(actions))};
    scale = {a ? part.a : 0, b ? part.b : 0};
    uniform = {a ? 0 : part.a, b ? 0 : part.b};
  }

  // Returns the same with `share` of the probability split evenly among the `actions`.
  __device__ Matching trembling(Real share, u32 actions) const {
    Matching mixed = *this;
    if (share > 0) {
      mixed.scale = scale * both(1 - share);
      mixed.uniform = fused(uniform, both(1 - share), both(share * inverse(Real(actions))));
    }
    return mixed;
  }

  __device__ Pair operator()(Pair weight) const { return fused(positive(weight), scale, uniform); }
};

// A decision's actions, in groups that registers can hold: one group of `K`, or many of one.
template <u32 K>
struct Actions {
  static constexpr u32 GROUP = K > 0 ? K : 1;
  u32 count;
  u32 stride;  // the distance between the actions' cells
  const u32* row_table;

  __device__ u32 size() const { return K > 0 ? K : count; }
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
      for (u32 i = 0; i < GROUP; i++) total = total + positive(weights[i]);
    }
    return Matching(total, size());
  }

  // Returns the decision's value. It must follow `match`, and leaves the last group's values in `values`.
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
__device__ __forceinline__ void descend(Actions<K> actions, const Cell* play, const Factors& factors, Rows scratch, u32 from) {
  Pair weights[actions.GROUP];
  const Matching matching = actions.match(play, weights).trembling(factors.uniform_share, actions.size());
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

// One decision's update of its regrets; see `rule/shaping.rs`.
struct RegretUpdate {
  Pair weight, total = both(0), gain = both(0);

  // `held` and `rising` are the sums of the positive parts of the stored regrets and of the fresh ones. Without damping
  // the weight is exactly 1.
  __device__ RegretUpdate(Pair held, Pair rising, const Factors& factors) {
    const Pair damped = rising * both(factors.damping);
    weight = fused(damped, both(0) - safe_inverse(held + rising + damped), both(1));
  }

  // Returns an action's new regret.
  __device__ Pair regret(Pair old, Pair fresh, const Factors& factors) {
    const Pair sum = fused(fused(positive(fresh), both(factors.boost), fresh), weight, old * both(factors.before));
    const Pair regret = sum * Pair{sum.a > 0 ? factors.positive : factors.negative, sum.b > 0 ? factors.positive : factors.negative};
    total = total + positive(regret);
    gain = fused(positive(regret), fresh, gain);
    return regret;
  }

  // The value to pass up, after `regret` for each action.
  __device__ Pair value(Pair mean, const Factors& factors) const { return fused(gain * safe_inverse(total), both(factors.lookahead), mean); }
};

// Updates a decision that plays from the cells at `play`, and returns its value. A predictive rule needs `K` = 0.
template <u32 K>
__device__ __forceinline__ Pair update(Actions<K> actions, Cell* play, const Stage& stage, const Factors& factors,
                                       Rows scratch, u32 reach_row) {
  const bool predicts = K == 0 && stage.predictions_at > 0;
  Cell *regrets = K == 0 ? play - stage.play_at : play, *sums = regrets + stage.sums_at;
  Pair weights[actions.GROUP], values[actions.GROUP], old_sums[actions.GROUP];
  if (K > 0) actions.load_cells(sums, 0, old_sums);
  const Matching matching = actions.match(play, weights);
  const Pair mean = actions.mean(play, matching, scratch, weights, values);
  const Pair reach = fused(scratch[reach_row], both(factors.new_weight), both(factors.extra_reach));
  Pair rising = both(0);
  for (u32 group = 0; group < actions.groups(); group++) {
    if (K == 0) values[0] = scratch[actions.row_table[group]];
#pragma unroll
    for (u32 i = 0; i < actions.GROUP; i++) rising = rising + positive(values[i] - mean);
  }
  RegretUpdate regret_update(matching.total, rising, factors);
  for (u32 group = 0; group < actions.groups(); group++) {
    if (K == 0) {
      actions.load_cells(play, group, weights);
      actions.load_cells(sums, group, old_sums);
      values[0] = scratch[actions.row_table[group]];
    }
#pragma unroll
    for (u32 i = 0; i < actions.GROUP; i++) {
      const u32 cell = actions.cell(group, i), dither = factors.dither;
      store(sums + cell, fused(old_sums[i], both(factors.older_weight), reach * matching(weights[i])), dither);
      const Pair old = predicts ? load(regrets + cell) : weights[i];
      const Pair fresh = values[i] - mean, regret = regret_update.regret(old, fresh, factors);
      store(regrets + cell, regret, dither);
      if (predicts) store(play + cell, fused(regret, both(factors.play), fresh * both(factors.prediction)), dither);
    }
  }
  return regret_update.value(mean, factors);
}
