// The kernels for a wave of river spots, whose tables `wave/member.rs` writes. They find the numbers of `river.cuh`
// by the same operations in the same order, but are shaped for throughput: nothing is worked out twice.
//
// A sweep is three launches. In the first a block owns a tile of the opponent's hands, and leaves their reach in each
// of the opponent's sequences. In the second it takes a few of those rows as probes, for all the terminals after them.
// In the third it owns a tile of the hero's hands. In a tile, a thread owns one pair of hands in some decisions.
//
// `active` lists the members that a launch is for. Each place in it has `args.pieces` blocks for each of the one or
// two heroes, which is enough for the largest member. A block with no member, or past its member's size, does nothing.
#pragma once

#include "sequences.cuh"
#include "terminals.cuh"

constexpr u32 BLOCK_PROBES = 4;
// Between the probes of a block in shared memory, so that one hand's lie in different banks.
constexpr u32 ROW_GAP = 8;
constexpr u32 NO_MEMBER = 0xffffffff;
// Few registers let many blocks share a multiprocessor.
constexpr int REGISTERS = sizeof(Real) == 4 ? 48 : 96, UPDATE_REGISTERS = sizeof(Real) == 4 ? 64 : 96;

// Its actions are the sequences from `first` to `end`. A player's decisions are in order of depth.
struct alignas(16) Decision {
  u32 cell;
  u16 first, end;
  u32 parent, depth;
};

// A terminal, and the number of its row.
struct alignas(16) TerminalPayoffs {
  Real base, margin, row, unused;
};

// One player's tables beside those of the side and the hero.
struct HeroTables {
  u32 decisions_at, decisions;
  u32 payoffs_at, starts_at;  // the terminals in order of the opponent's sequence, and where each sequence's start
  u32 reach_at[2];            // each player's reach at the root as this one sees it, in the board's order
};

// One spot. Its places count from its own first cell and its own tables.
struct alignas(16) Member {
  Side sides[2];
  Hero heroes[2];
  HeroTables hero_tables[2];
  u32 array_len;  // the cells of each array of state
  u32 tables_at;
  u64 cells_at;
  u32 unused[2];
};

// One launch. Sizes hold for every member.
struct WaveArgs {
  u32 first_hero, heroes, pieces;
  u32 stride, sequences, terminals;  // a sweep has a row of `stride` for each sequence, then one for each terminal
  u32 result_slots, tile_shift;      // a tile has 2 to that power of pairs
  u32 play, predicts;                // the number of the array that is played from, and whether there are predictions
  u32 ahead;                         // of the cursor, in the table of factors
};

static_assert(sizeof(Decision) == 16, "the host writes this layout");
static_assert(sizeof(TerminalPayoffs) == 4 * sizeof(Real), "the host writes this layout");
static_assert(sizeof(HeroTables) == 24, "the host writes this layout");
static_assert(sizeof(Member) == 224, "the host writes this layout");
static_assert(sizeof(WaveArgs) == 44, "the host writes this layout");

#define WAVE_PARAMETERS                                                                                              \
  Cell *__restrict__ cells, Real *__restrict__ rows, Real *__restrict__ roots, const Member *__restrict__ members, \
      const uint4 *__restrict__ tables, const u32 *__restrict__ active, const Factors *__restrict__ factor_table, u32 *cursor, WaveArgs args

// What a block works on. `sweep` numbers the pairs of a place and a hero.
struct Assignment {
  u32 sweep, piece, hero, member;

  __device__ Assignment(const u32* active, const WaveArgs& args) : sweep(blockIdx.x / args.pieces), piece(blockIdx.x % args.pieces) {
    hero = args.first_hero + (sweep & (args.heroes - 1));
    member = active[sweep >> (args.heroes - 1)];
  }

  // Where the sweep's rows start.
  __device__ u32 reach_at(const WaveArgs& args) const { return sweep * (args.sequences + args.terminals) * args.stride; }
  __device__ u32 values_at(const WaveArgs& args) const { return reach_at(args) + args.sequences * args.stride; }

  __device__ bool has_tile(const Member* members, u32 player, const WaveArgs& args) const {
    return member != NO_MEMBER && (2 * piece << args.tile_shift) < members[member].sides[player].hands;
  }
};

// A tile that is worked decision by decision.
struct WideTile : Tile<1> {
  const Decision* decisions;
  u32 decision_count, hands;

  // `tables` are the member's own.
  __device__ WideTile(const Member& member, u32 player, const uint4* tables, const WaveArgs& args, u32 piece)
      : Tile(member.heroes[player], tables, member.sides[player].hands, 1u << args.tile_shift, piece),
        decisions(reinterpret_cast<const Decision*>(tables + member.hero_tables[player].decisions_at)),
        decision_count(member.hero_tables[player].decisions),
        hands(member.sides[player].hands) {}

  template <class Work>
  __device__ void for_decisions(Work work) const {
#pragma unroll 1
    for (u32 index = threadIdx.x / pairs; has_hands && index < decision_count; index += blockDim.x / pairs) {
      work(Decision(decisions[index]));
    }
  }

  // Finds a decision's strategy from the calling thread's cells, and leaves those in `weights` unless that is the same.
  __device__ void match(const Decision& decision, const Cell* play, Column weights, Real uniform_share) const {
    Pair total = both(0);
    play += decision.cell;
#pragma unroll 1
    for (u32 index = decision.first; index < decision.end; index += 2, play += 2 * hands) {
      const bool has_second = index + 1 < decision.end;
      const Pair first = load(play), second = has_second ? load(play + hands) : both(0);
      total = total + positive(first) + positive(second);
      weights[index] = first;
      if (has_second) weights[index + 1] = second;
    }
    const u32 actions = decision.end - decision.first;
    const Matching matching = Matching(total, actions).trembling(uniform_share, actions);
#pragma unroll 1
    for (u32 index = decision.first; index < decision.end; index++) strategy[index] = matching(weights[index]);
  }
};

extern "C" __global__ void __maxnreg__(REGISTERS) spread_reach(WAVE_PARAMETERS) {
  const Assignment assignment(active, args);
  const u32 player = 1 - assignment.hero;
  if (!assignment.has_tile(members, player, args)) return;
  const Member& member = members[assignment.member];
  tables += member.tables_at;
  const WideTile tile(member, player, tables, args, assignment.piece);
  const Cell* play = cells + member.cells_at + args.play * member.array_len + 2 * tile.pair;
  const Pair* weights = reinterpret_cast<const Pair*>(tables + member.hero_tables[assignment.hero].reach_at[player]);
  const Pair weight = tile.has_hands ? weights[tile.pair] : both(0);
  Real* out = rows + assignment.reach_at(args) + 2 * tile.pair;
  const Real uniform_share = factor_table[*cursor + args.ahead].uniform_share;
  tile.for_decisions([&](const Decision& decision) { tile.match(decision, play, tile.strategy, uniform_share); });
  if (tile.has_hands && threadIdx.x < tile.pairs) store(out, weight, 0);
  // From the top down, each probability becomes that of its whole sequence.
  for (u32 depth = 1; depth <= tile.hero.depth; depth++) {
    if (depth > 1) __syncthreads();
    tile.for_decisions([&](const Decision& decision) {
      if (decision.depth != depth) return;
      const Pair above = depth > 1 ? tile.strategy[decision.parent] : both(1);
#pragma unroll 1
      for (u32 index = decision.first; index < decision.end; index++) {
        const Pair reach = above * tile.strategy[index];
        tile.strategy[index] = reach;
        store(out + index * args.stride, weight * reach, 0);
      }
    });
  }
}

extern "C" __global__ void __maxnreg__(REGISTERS) evaluate_terminals(WAVE_PARAMETERS) {
  const Assignment assignment(active, args);
  if (assignment.member == NO_MEMBER) return;
  const Member& member = members[assignment.member];
  const Side& own = member.sides[assignment.hero];
  const u32 first = assignment.piece * BLOCK_PROBES, sequences = member.heroes[1 - assignment.hero].sequences;
  if (first >= sequences) return;
  tables += member.tables_at;
  const u32 other_hands = member.sides[1 - assignment.hero].hands, row_len = args.stride + ROW_GAP;
  Real *reach = reinterpret_cast<Real*>(shared), *results = reach + BLOCK_PROBES * row_len, *walk = results + BLOCK_PROBES * args.result_slots;

  if (2 * threadIdx.x < other_hands) {
    Real* from = rows + assignment.reach_at(args) + first * args.stride;
    Pair loaded[BLOCK_PROBES];
#pragma unroll
    for (u32 i = 0; i < BLOCK_PROBES; i++) loaded[i] = first + i < sequences ? pair_in(from + i * args.stride) : both(0);
#pragma unroll
    for (u32 i = 0; i < BLOCK_PROBES; i++) pair_in(reach + i * row_len) = loaded[i];
  }
  copy(reinterpret_cast<uint4*>(walk), tables + own.walk_at, own.walk_size);
  if (threadIdx.x < BLOCK_PROBES) *result_column(results, args.result_slots, threadIdx.x) = 0;
  __syncthreads();

  const u16* keeps = reinterpret_cast<const u16*>(walk);
  const ListStart* starts = reinterpret_cast<const ListStart*>(keeps + other_hands);
  constexpr u32 SCANS = BLOCK_PROBES / 2;
  const u32 lists = own.lists;
#pragma unroll 1
  for (u32 task = threadIdx.x / WARP; task < SCANS + (lists * BLOCK_PROBES + WARP - 1) / WARP; task += blockDim.x / WARP) {
    if (task < SCANS) {
      const Real* row = reach + 2 * task * row_len;
      scan(row, row + row_len, other_hands, keeps, result_column(results, args.result_slots, 2 * task));
    } else if (const u32 list = ((task - SCANS) * WARP + threadIdx.x % WARP) / BLOCK_PROBES; list < lists) {
      const u32 probe = threadIdx.x % BLOCK_PROBES;
      walk_list(reach + probe * row_len, reinterpret_cast<const uint2*>(keeps), starts[list], starts[list + 1].four,
                result_column(results, args.result_slots, probe));
    }
  }
  __syncthreads();

  if (2 * threadIdx.x >= own.hands) return;
  const Lookup* lookups = reinterpret_cast<const Lookup*>(tables + own.lookups_at) + 2 * threadIdx.x;
#pragma unroll 1
  for (u32 plane = 0; plane < BLOCK_PROBES; plane += PLANE) {
    u32 row_bytes[PLANE];
#pragma unroll
    for (u32 i = 0; i < PLANE; i++) row_bytes[i] = (plane + i) * row_len * sizeof(Real);
    const Result* column = reinterpret_cast<const Result*>(result_column(results, args.result_slots, plane));
    // One hand at a time, for the sake of registers. The first moves down as the second comes in.
    Result total[2] = {}, lead[2] = {};
#pragma unroll 1
    for (u32 i = 0; i < 2; i++) {
      total[0] = total[1], lead[0] = lead[1];
      look_up(Lookup(lookups[i]), column, reinterpret_cast<const u8*>(reach), row_bytes, total[1], lead[1]);
    }
    const TerminalPayoffs* all_payoffs = reinterpret_cast<const TerminalPayoffs*>(tables + member.hero_tables[assignment.hero].payoffs_at);
    const u32* payoff_starts = reinterpret_cast<const u32*>(tables + member.hero_tables[assignment.hero].starts_at) + first;
    Real* out = rows + assignment.values_at(args);
#pragma unroll
    for (u32 i = 0; i < PLANE; i++) {
#pragma unroll 1
      for (u32 index = payoff_starts[plane + i], end = payoff_starts[plane + i + 1]; index < end; index++) {
        const TerminalPayoffs payoffs = all_payoffs[index];
        pair_in(out + u32(payoffs.row) * args.stride) =
            payoff({total[0].at[i], total[1].at[i]}, {lead[0].at[i], lead[1].at[i]}, payoffs.base, payoffs.margin);
      }
    }
  }
}

extern "C" __global__ void __maxnreg__(UPDATE_REGISTERS) update_members(WAVE_PARAMETERS) {
  const Assignment assignment(active, args);
  if (!assignment.has_tile(members, assignment.hero, args)) return;
  const Member& member = members[assignment.member];
  tables += member.tables_at;
  const WideTile tile(member, assignment.hero, tables, args, assignment.piece);
  const u32 array_len = member.array_len;
  const Real* terminals = rows + assignment.values_at(args) + 2 * tile.pair;
  cells += member.cells_at + 2 * tile.pair;

  tile.for_decisions([&](const Decision& decision) {
    tile.match(decision, cells + args.play * array_len, tile.spare, 0);
#pragma unroll 1
    for (u32 index = decision.first, sum = array_len + decision.cell; index < decision.end; index++, sum += tile.hands) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(cells + sum));
      tile.values[index] = tile.own_value(tile.sequences[index].terminals, terminals, args.stride);
    }
  });
  const Factors& factors = factor_table[*cursor + args.ahead];
  const Pair* root = reinterpret_cast<const Pair*>(tables + member.hero_tables[assignment.hero].reach_at[assignment.hero]) + tile.pair;
  // A decision that is done leaves its value in place of that of its first action.
  for (u32 depth = tile.hero.depth; depth > 0; depth--) {
    __syncthreads();
    tile.for_decisions([&](const Decision& decision) {
      if (decision.depth != depth) return;
#pragma unroll 1
      for (u32 index = decision.first; index < decision.end; index++) {
        tile.values[index] = tile.add_decisions(tile.values[index], tile.sequences[index].children,
                                                [&](u32 first, u32) { return tile.values[first]; });
      }
      const Pair mean = tile.mean(decision.first, decision.end);
      RegretUpdate regret_update = tile.regret_update(decision.first, decision.end, mean, factors);
#pragma unroll 1
      for (u32 index = decision.first, cell = decision.cell; index < decision.end; index++, cell += tile.hands) {
        tile.update(index, mean, regret_update, *root * both(factors.new_weight), cells + cell, array_len, args.predicts * 2 * array_len, factors);
      }
      tile.values[decision.first] = regret_update.value(mean, factors);
    });
  }
}

// Leaves the values at the root in two rows for each sweep.
extern "C" __global__ void __maxnreg__(REGISTERS) evaluate_members(WAVE_PARAMETERS) {
  const Assignment assignment(active, args);
  if (!assignment.has_tile(members, assignment.hero, args)) return;
  const Member& member = members[assignment.member];
  const WideTile tile(member, assignment.hero, tables + member.tables_at, args, assignment.piece);
  tile.start(cells + member.cells_at + args.play * member.array_len, rows + assignment.values_at(args), args.stride);
  tile.evaluate(roots + assignment.sweep * VALUE_CHANNELS * args.stride, args.stride);
}

// Moves the cursor past the iterations of a graph.
extern "C" __global__ void advance(WAVE_PARAMETERS) {
  if (threadIdx.x == 0) *cursor += args.ahead;
}
