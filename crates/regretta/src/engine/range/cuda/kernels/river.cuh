// The kernels for a river spot, whose tables `river.rs` writes. A sweep is two launches.
//
// In the first a block owns a terminal. It works out the opponent's reach there, evaluates the terminal, and leaves the
// hero's values in a row of the device's scratch. In the second a block owns a tile of the hero's hands, and a thread
// one pair of them in some of the hero's sequences.
//
// A launch has `stage.pieces` blocks for each of its one or two heroes.
#pragma once

#include "sequences.cuh"
#include "terminals.cuh"

constexpr u32 TILE_PAIRS = 4;
constexpr u32 PATH_GROUP = 8;

// With one hero, both are the same.
struct Heroes {
  Hero first, second;
};

// In the tables, each terminal is followed by the rows of its path.
struct alignas(16) Terminal {
  double base, margin;
};

// An action of one of the opponent's decisions on the way to a terminal, or padding with `NO_ROW`.
struct alignas(8) PathRow {
  u32 cell;
  u16 is_taken;
  u16 closes;  // the number of actions if this is the last, or 0
};

static_assert(sizeof(Terminal) == 16, "the host writes this layout");
static_assert(sizeof(PathRow) == 8, "the host writes this layout");

__device__ __forceinline__ bool is_second_hero(const Stage& stage) { return blockIdx.x >= stage.pieces; }
__device__ __forceinline__ Hero own_hero(const Stage& stage, const Heroes& all) { return is_second_hero(stage) ? all.second : all.first; }
__device__ __forceinline__ u32 own_piece(const Stage& stage) { return blockIdx.x - is_second_hero(stage) * stage.pieces; }

// The reach at the root of a pair of the player's hands, as the hero sees it.
__device__ __forceinline__ Pair root_reach(const Real* exchange, const uint4* tables, const Stage& stage, const Side& side,
                                           u32 hero, u32 player, u32 pair) {
  const Real* row = exchange + stage.above_at + (2 * hero + player) * stage.stride;
  const ushort2 above = reinterpret_cast<const ushort2*>(tables + side.above_at)[pair];
  return {above.x != NO_HAND ? row[above.x] : 0, above.y != NO_HAND ? row[above.y] : 0};
}

// The probability that the calling thread's hands take every move of a path.
__device__ __forceinline__ Pair follow(const PathRow* path, u32 rows, const Cell* play, const Factors& factors) {
  Pair reach = both(1), total = both(0), taken = both(0);
#pragma unroll 1
  for (const PathRow* end = path + rows; path < end; path += PATH_GROUP) {
    PathRow group[PATH_GROUP];
    Pair weights[PATH_GROUP];
#pragma unroll
    for (u32 i = 0; i < PATH_GROUP; i++) group[i] = path[i];
#pragma unroll
    for (u32 i = 0; i < PATH_GROUP; i++) weights[i] = group[i].cell != NO_ROW ? load(play + group[i].cell) : both(0);
#pragma unroll
    for (u32 i = 0; i < PATH_GROUP; i++) {
      total = total + positive(weights[i]);
      if (group[i].is_taken) taken = weights[i];
      if (group[i].closes) {
        reach = reach * Matching(total, group[i].closes).trembling(factors.uniform_share, group[i].closes)(taken);
        total = both(0);
      }
    }
  }
  return reach;
}

// This is `evaluate_probes` for one probe, whose row starts the scratch. It needs a warp, and a thread more for each
// card.
extern "C" __global__ void __launch_bounds__(MAX_THREADS, 1) evaluate_terminals(PARAMETERS, Heroes heroes) {
  Real *reach = reinterpret_cast<Real*>(shared), *results = reach + stage.scratch.results_at;
  const Hero hero = own_hero(stage, heroes);
  const Side own = boards->sides[hero.player], other = boards->sides[1 - hero.player];
  const uint4* record = tables + hero.terminals_at + own_piece(stage) * (1 + hero.path_rows / 2);
  const Terminal terminal = *reinterpret_cast<const Terminal*>(record);
  const bool has_hands = 2 * threadIdx.x < own.hands;
  const Lookup* lookups = reinterpret_cast<const Lookup*>(tables + own.lookups_at) + 2 * threadIdx.x;
  if (2 * threadIdx.x < other.hands) {
    const Pair weight = root_reach(exchange, tables, stage, other, hero.player, 1 - hero.player, threadIdx.x);
    const Cell* play = cells + stage.play_at + 2 * threadIdx.x;
    const Factors& factors = factor_table[*cursor + stage.ahead];
    pair_in(reach) = weight * follow(reinterpret_cast<const PathRow*>(record + 1), hero.path_rows, play, factors);
  }
  copy(reinterpret_cast<uint4*>(reach + stage.scratch.walk_at), tables + own.walk_at, own.walk_size);
  Lookup hands[2];
  if (has_hands) hands[0] = lookups[0], hands[1] = lookups[1];
  if (threadIdx.x == 0) *results = 0;
  __syncthreads();

  const u16* keeps = reinterpret_cast<const u16*>(reach + stage.scratch.walk_at);
  const ListStart* starts = reinterpret_cast<const ListStart*>(keeps + other.hands);
  if (threadIdx.x < WARP) {
    scan(reach, reach, other.hands, keeps, results);
  } else if (const u32 list = threadIdx.x - WARP; list < own.lists) {
    walk_list(reach, reinterpret_cast<const uint2*>(keeps), starts[list], starts[list + 1].four, results);
  }
  __syncthreads();

  if (!has_hands) return;
  const u32 rows[PLANE] = {};
  Result total[2], lead[2];
#pragma unroll
  for (u32 i = 0; i < 2; i++) {
    look_up(hands[i], reinterpret_cast<const Result*>(results), reinterpret_cast<const u8*>(reach), rows, total[i], lead[i]);
  }
  const Pair totals{total[0].at[0], total[1].at[0]}, leads{lead[0].at[0], lead[1].at[0]};
  pair_in(device_scratch + blockIdx.x * stage.stride) = payoff(totals, leads, terminal.base, terminal.margin);
}

using LoneTile = Tile<4>;

__device__ __forceinline__ LoneTile own_tile(const Board* board, const uint4* tables, const Stage& stage, const Heroes& heroes) {
  const Hero hero = own_hero(stage, heroes);
  return LoneTile(hero, tables, board->sides[hero.player].hands, TILE_PAIRS, own_piece(stage));
}

__device__ __forceinline__ void start(const LoneTile& tile, const Cell* cells, const Real* device_scratch, const Stage& stage) {
  tile.start(cells + stage.play_at, device_scratch + is_second_hero(stage) * tile.hero.terminals * stage.stride, stage.stride);
}

extern "C" __global__ void __launch_bounds__(MAX_THREADS, 1) update_tiles(PARAMETERS, Heroes heroes) {
  const LoneTile tile = own_tile(boards, tables, stage, heroes);
  const u32 hero = tile.hero.player;
  const Factors factors = factor_table[*cursor + stage.ahead];
  const Pair root = tile.has_hands ? root_reach(exchange, tables, stage, boards->sides[hero], hero, hero, tile.pair) : both(0);
  start(tile, cells, device_scratch, stage);
  // The chain up the tree only tries each update, in shared memory. The stores follow side by side.
  tile.ascend(1, [&](uint2 children, u32 index) {
    tile.values[index] = tile.add_decisions(tile.values[index], children, [&](u32 first, u32 end) {
      const Pair mean = tile.mean(first, end);
      RegretUpdate regret_update = tile.regret_update(first, end, mean, factors);
      for (u32 child = first; child < end; child++) regret_update.regret(tile.spare[child], tile.values[child] - mean, factors);
      return regret_update.value(mean, factors);
    });
  });
  tile.for_each([&](const Sequence& sequence, u32 index) {
    if (index == 0) return;
    const u32 first = sequence.first_sibling, end = first + sequence.actions;
    const Pair mean = tile.mean(first, end);
    RegretUpdate regret_update = tile.regret_update(first, end, mean, factors);
    tile.update(index, mean, regret_update, root * both(factors.new_weight), cells + sequence.cell + 2 * tile.pair, stage.sums_at,
                stage.predictions_at, factors);
  });
}

// Leaves the values at the root in the hero's two channels.
extern "C" __global__ void __launch_bounds__(MAX_THREADS, 1) evaluate_tiles(PARAMETERS, Heroes heroes) {
  const LoneTile tile = own_tile(boards, tables, stage, heroes);
  start(tile, cells, device_scratch, stage);
  tile.evaluate(exchange + stage.out_at + tile.hero.player * VALUE_CHANNELS * stage.stride, stage.stride);
}
