// What one block does to one part. Every thread of the block calls each function, and each function ends
// with its writes visible to the whole block.
//
// The arithmetic is that of `cpu/sweeps.rs`, operation for operation.
#pragma once

#include "part.cuh"

// One iteration of the update rule; see `Discounts` in `rule/mod.rs`. Whoever includes this defines `Real`.
struct Discounts {
  double sums, extra_reach;
  Real before, positive, negative, play, prediction, added_probability;
};

static_assert(sizeof(Discounts) == 16 + 6 * sizeof(Real), "the host writes this layout");

// Four times the smallest normal number.
__device__ __forceinline__ float negligible(float) { return 0x1p-124f; }
__device__ __forceinline__ double negligible(double) { return 0x1p-1020; }

// Sums fetch this many terms before they use any, so that the loads overlap. Their indices are signed, which
// lets the compiler fold a constant step into each address.
constexpr int BUNCH = 4;

template <class U>
struct Bunch {
  U items[BUNCH];
};

// The entries from `index` on, `STRIDE` apart, with zeros from `end` on.
template <int STRIDE = 1, class U>
__device__ __forceinline__ Bunch<U> fetch(const U* array, int index, int end) {
  Bunch<U> bunch;
#pragma unroll
  for (int i = 0; i < BUNCH; i++) bunch.items[i] = index + i < end ? array[(index + i) * STRIDE] : U(0);
  return bunch;
}

// `sum` plus a range of terms, in order.
template <class T>
__device__ __forceinline__ T add_up(T sum, const T* terms, int begin, int end) {
#pragma unroll 1
  for (int index = begin; index < end; index += BUNCH) {
    for (T term : fetch(terms, index, end).items) sum += term;
  }
  return sum;
}

// `sum` plus the products of two bunches, in order.
template <class T>
__device__ __forceinline__ T add_products(T sum, const Bunch<T>& left, const Bunch<T>& right) {
#pragma unroll
  for (int i = 0; i < BUNCH; i++) sum += left.items[i] * right.items[i];
  return sum;
}

// Sets each slot's value to its row times `reach`, a thread to a row.
template <class T>
__device__ __forceinline__ void multiply(const View<T>& tile, const T* reach, u32 opponents) {
  each(0, tile.part.slots, [&](u32 row) {
    const u32 slice = row / WARP, lane = row % WARP, target = tile.targets()[row];
    T sum = 0;
    if (slice < tile.part.slices) {
      const u32 begin = tile.steps()[slice], end = tile.steps()[slice + 1];
      const T* payoffs = tile.payoffs() + lane;
      const u32* columns = tile.columns() + lane;
      if (opponents == 1) {
#pragma unroll 1
        for (int step = begin; step < int(end); step += BUNCH) {
          const Bunch<u32> places = fetch<WARP>(columns, step, end);
          const Bunch<T> weights = fetch<WARP>(payoffs, step, end);
          Bunch<T> others;
#pragma unroll
          for (int i = 0; i < BUNCH; i++) others.items[i] = reach[places.items[i]];
          sum = add_products(sum, weights, others);
        }
      } else {
#pragma unroll 1
        for (u32 step = begin; step < end; step++) {
          T term = payoffs[step * WARP];
#pragma unroll 1
          for (u32 other = 0; other < opponents; other++) term *= reach[columns[(step * opponents + other) * WARP]];
          sum += term;
        }
      }
    }
    tile.values()[target] = sum;
  });
  __syncthreads();
}

// `own` plus the entries of `per_decision` for the decisions under a slot.
template <class T>
__device__ __forceinline__ T with_children(const View<T>& view, u32 slot, T own, const T* per_decision) {
  const u32* first = view.first_children();
  return add_up(own, per_decision, first[slot], first[slot + 1]);
}

// Calls `on_decision(decision, its first slot, its end)` and then `on_slot` for the level above, from the
// deepest level to the top. Stubs are passed over.
template <class T, class OnDecision, class OnSlot>
__device__ __forceinline__ void sweep_up(const View<T>& view, OnDecision on_decision, OnSlot on_slot) {
  if (view.part.levels == 0) return;
  u32 end = view.part.decisions;
  Level level = view.level(view.part.levels - 1);
#pragma unroll 1
  for (u32 depth = view.part.levels - 1;; depth--) {
    const Level above = view.level(depth > 0 ? depth - 1 : 0);
    each(level.decision, end, [&](u32 decision) {
      const u32 first = view.first_slots()[decision], last = view.first_slots()[decision + 1];
      if (first < last) on_decision(decision, first, last);
    });
    __syncthreads();
    if (depth == 0) return;
    each(above.slot, level.slot, on_slot);
    __syncthreads();
    end = level.decision;
    level = above;
  }
}

// Carries the values up under the current strategy.
template <class T>
__device__ __forceinline__ void sum_values(const View<T>& view) {
  T* values = view.values();
  sweep_up(
      view,
      [&](u32 decision, u32 first, u32 end) {
        T value = 0;
#pragma unroll 1
        for (int slot = first; slot < int(end); slot += BUNCH) {
          value = add_products(value, fetch(view.strategy(), slot, end), fetch(values, slot, end));
        }
        view.decision_values()[decision] = value;
      },
      [&](u32 slot) { values[slot] = with_children(view, slot, values[slot], view.decision_values()); });
}

// Carries the values up by the best action, and each slot's share of its owner's value by summing. The
// shares take the place of the part's own reach.
template <class T>
__device__ __forceinline__ void sum_best_responses(const View<T>& view, const T* reach) {
  T *values = view.values(), *shares = view.reach();
  each(view.part.roots, view.part.slots, [&](u32 slot) { shares[slot] = values[slot] * reach[slot]; });
  __syncthreads();
  sweep_up(
      view,
      [&](u32 decision, u32 first, u32 end) {
        T best = values[first];
#pragma unroll 1
        for (u32 slot = first + 1; slot < end; slot++) best = values[slot] > best ? values[slot] : best;
        view.decision_values()[decision] = best;
        view.decision_shares()[decision] = add_up(T(0), shares, first, end);
      },
      [&](u32 slot) {
        values[slot] = with_children(view, slot, values[slot], view.decision_values());
        shares[slot] = with_children(view, slot, shares[slot], view.decision_shares());
      });
}

// Turns the weights in `values` into probabilities, uniform where a decision's weights are all zero, and then gives
// each `added` more.
template <class T>
__device__ __forceinline__ void normalise(const View<T>& view, T* probabilities, T added) {
  const T* weights = view.values();
  T* totals = view.decision_values();
  each(0, view.part.decisions, [&](u32 decision) {
    const u32 first = view.first_slots()[decision], end = view.first_slots()[decision + 1];
    const T total = add_up(T(0), weights, first, end);
    // A negative total stands for this many equal weights.
    totals[decision] = total > 0 ? total : -T(end - first);
  });
  __syncthreads();
  each(view.part.roots, view.part.slots, [&](u32 slot) {
    const T total = totals[view.owners()[slot]], weight = total > 0 ? weights[slot] : T(-1);
    // Dividing zero would take the division's slow path.
    const T quotient = (weight != 0 ? weight : total) / total;
    probabilities[slot] = (weight != 0 ? quotient : T(0)) + added;
  });
  __syncthreads();
}

// After `sum_values`: updates the regrets, the sums and the strategy. `reach` is that of the old strategy.
template <class T>
__device__ __forceinline__ void update_regrets(const View<T>& view, const T* reach, const Discounts& discounts) {
  each(view.part.roots, view.part.slots, [&](u32 slot) {
    const double played = double(reach[slot]) + discounts.extra_reach * double(view.strategy()[slot]);
    const double sum = view.sums()[slot] * discounts.sums + played;
    const T fresh = view.values()[slot] - view.decision_values()[view.owners()[slot]];
    T regret = view.regrets()[slot] * discounts.before + fresh;
    regret *= regret > 0 ? discounts.positive : discounts.negative;
    regret = fabs(regret) > negligible(regret) ? regret : T(0);
    const T weight = regret * discounts.play + fresh * discounts.prediction;
    view.sums()[slot] = sum;
    view.regrets()[slot] = regret;
    view.values()[slot] = weight > 0 ? weight : T(0);
  });
  __syncthreads();
  normalise(view, view.strategy(), discounts.added_probability);
}

// The probabilities of the current strategy, or of the average, which take the place of the values.
template <class T>
__device__ __forceinline__ const T* probabilities(const View<T>& view, bool average) {
  if (!average) return view.strategy();
  each(view.part.roots, view.part.slots, [&](u32 slot) { view.values()[slot] = T(view.sums()[slot]); });
  __syncthreads();
  normalise(view, view.values(), T(0));
  return view.values();
}

// Carries reach down into `reach`, from `above` at the top level, and hands each result to `publish`.
template <class T, class Publish>
__device__ __forceinline__ void spread(const View<T>& view, const T* probabilities, const T* above, T* reach,
                                       Publish publish) {
  u32 begin = view.part.roots;
#pragma unroll 1
  for (u32 depth = 0; depth < view.part.levels; depth++) {
    const u32 end = view.level(depth + 1).slot;
    each(begin, end, [&](u32 slot) {
      const T result = above[view.parents()[view.owners()[slot]]] * probabilities[slot];
      reach[slot] = result;
      publish(slot, result);
    });
    __syncthreads();
    above = reach;
    begin = end;
  }
}
