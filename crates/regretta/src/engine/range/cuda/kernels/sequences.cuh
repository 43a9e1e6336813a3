// A river spot as a tree of the hero's sequences, whose tables `river.rs` writes. The kernels for one spot and those
// for a wave of spots share this and `terminals.cuh`, and must agree bit for bit.
#pragma once

#include "decisions.cuh"

// A player whose values are wanted.
struct Hero {
  u32 player;
  u32 sequences_at, sequences, depth;
  u32 terminals_at, terminals, path_rows;
};

// Sequence 0 is the empty one, which has no cell and no actions.
struct alignas(16) Sequence {
  u32 cell;
  u16 actions, depth;  // `actions` counts it with its siblings
  u32 first_sibling, parent;
  uint2 children, terminals;  // the first and the end
};

static_assert(sizeof(Hero) == 28, "the host writes this layout");
static_assert(sizeof(Sequence) == 32, "the host writes this layout");

// A terminal's value, from what `look_up` finds.
__device__ __forceinline__ Pair payoff(Pair total, Pair lead, Real base, Real margin) { return fused(lead, both(margin), total * both(base)); }

// The calling thread's pair of hands in an array of shared memory that has a tile for each sequence.
struct Column {
  Pair* first;
  u32 pairs;

  __device__ Pair& operator[](u32 sequence) const { return first[sequence * pairs]; }
};

// A block's hands, as one thread sees them: it owns one of the tile's `pairs` in some of the hero's sequences.
// Unrolling its short loops shortens a lone block, and costs registers.
template <u32 UNROLL>
struct Tile {
  Hero hero;
  const Sequence* sequences;
  u32 pairs, pair;
  bool has_hands;
  // `spare` starts with the weights of the actions.
  Column strategy, values, spare;

  // The tile with the number `piece`, of the hero's `hands`.
  __device__ Tile(const Hero& hero, const uint4* tables, u32 hands, u32 pairs, u32 piece) : hero(hero), pairs(pairs) {
    sequences = reinterpret_cast<const Sequence*>(tables + hero.sequences_at);
    pair = piece * pairs + threadIdx.x % pairs;
    has_hands = 2 * pair < hands;
    strategy = {reinterpret_cast<Pair*>(shared) + threadIdx.x % pairs, pairs};
    values = {&strategy[hero.sequences], pairs};
    spare = {&values[hero.sequences], pairs};
  }

  // Calls `work` with each of the thread's sequences and its number, and waits for the block.
  template <class Work>
  __device__ void for_each(Work work) const {
#pragma unroll 1
    for (u32 index = threadIdx.x / pairs; index < hero.sequences; index += blockDim.x / pairs) {
      const Sequence sequence = sequences[index];
      if (has_hands) work(sequence, index);
    }
    __syncthreads();
  }

  // The sum over some `terminals`, whose `rows` start at the calling thread's hands.
  __device__ static Pair own_value(uint2 terminals, const Real* rows, u32 stride) {
    Pair value = both(0);
#pragma unroll 1
    for (u32 terminal = terminals.x; terminal < terminals.y; terminal += 2) {
      const Real* row = rows + terminal * stride;
      value = value + load(row) + (terminal + 1 < terminals.y ? load(row + stride) : both(0));
    }
    return value;
  }

  // Finds the strategy, and gives each sequence the value of its own terminals, whose `rows` are `stride` apart.
  __device__ void start(const Cell* play, const Real* rows, u32 stride) const {
    const Real* terminals = rows + 2 * pair;
    for_each([&](const Sequence& sequence, u32 index) {
      const Pair weight = index > 0 ? load(play + sequence.cell + 2 * pair) : both(0);
      const Pair value = own_value(sequence.terminals, terminals, stride);
      spare[index] = weight;
      values[index] = value;
    });
    for_each([&](const Sequence& sequence, u32 index) {
      Pair total = both(0);
      for (u32 i = 0; i < sequence.actions; i++) total = total + positive(spare[sequence.first_sibling + i]);
      if (index > 0) strategy[index] = Matching(total, sequence.actions)(spare[index]);
    });
  }

  // The value under the strategy of some whole decisions, whose actions are the sequences from `first` to `end`.
  __device__ Pair mean(u32 first, u32 end) const {
    Pair sum = both(0);
#pragma unroll UNROLL
    for (u32 index = first; index < end; index++) sum = fused(strategy[index], values[index], sum);
    return sum;
  }

  // Starts the update of one decision, whose value under the strategy is `mean`.
  __device__ RegretUpdate regret_update(u32 first, u32 end, Pair mean, const Factors& factors) const {
    Pair held = both(0), rising = both(0);
#pragma unroll UNROLL
    for (u32 index = first; index < end; index++) {
      held = held + positive(spare[index]);
      rising = rising + positive(values[index] - mean);
    }
    return RegretUpdate(held, rising, factors);
  }

  // Adds to `sum` what `value` makes of the first and the end of the actions of each decision among some `children`.
  template <class Value>
  __device__ Pair add_decisions(Pair sum, uint2 children, Value value) const {
#pragma unroll 1
    for (u32 first = children.x, end; first < children.y; first = end) {
      end = first + sequences[first].actions;
      sum = sum + value(first, end);
    }
    return sum;
  }

  // Calls `work` with the sequences that decisions may follow, from the deepest up to those at `last_depth`.
  template <class Work>
  __device__ void ascend(u32 last_depth, Work work) const {
    for (u32 depth = hero.depth; depth-- > last_depth;) {
      for_each([&](const Sequence& sequence, u32 index) {
        if (sequence.depth == depth) work(sequence.children, index);
      });
    }
  }

  // Updates a sequence whose decision has the value `mean`. `cells` are its regrets, `reach` is the hands' own at the
  // root times the factors' new weight, and no predictions is 0.
  template <class Offset>
  __device__ void update(u32 index, Pair mean, RegretUpdate& regret_update, Pair reach, Cell* cells, Offset sums_at, Offset predictions_at,
                         const Factors& factors) const {
    const Pair old = load(cells), old_sum = load(cells + sums_at);
#pragma unroll 1
    for (u32 above = index; above > 0; above = sequences[above].parent) reach = reach * strategy[above];
    reach = fused(strategy[index], both(factors.extra_reach), reach);
    const Pair fresh = values[index] - mean, regret = regret_update.regret(old, fresh, factors);
    store(cells + sums_at, fused(old_sum, both(factors.older_weight), reach), factors.dither);
    store(cells, regret, factors.dither);
    if (predictions_at > 0) {
      store(cells + predictions_at, fused(regret, both(factors.play), fresh * both(factors.prediction)), factors.dither);
    }
  }

  // Follows `start`, and writes the values at the root to two rows: under the strategy, and under a best response.
  __device__ void evaluate(Real* rows, u32 stride) const {
    const Column best = spare;
    for_each([&](const Sequence&, u32 index) { best[index] = values[index]; });
    ascend(0, [&](uint2 children, u32 index) {
      values[index] = values[index] + mean(children.x, children.y);
      best[index] = add_decisions(best[index], children, [&](u32 child, u32 end) {
        Pair most = best[child];
        while (++child < end) most = larger(most, best[child]);
        return most;
      });
    });
    if (!has_hands || threadIdx.x >= pairs) return;
    store(rows + 2 * pair, values[0], 0);
    store(rows + stride + 2 * pair, best[0], 0);
  }
};
