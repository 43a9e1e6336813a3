// Terminals: up to eight rows of the opponent's reach, the probes, become values of the hero's hands. `walk.rs` derives
// the sums, lays out the tables and works an example.
//
// First the block fills a table of *results*, each with a number for every probe:
// - A warp scans two probes over all hands, and keeps the running sum wherever a class of strength ends.
// - For card removal, eight lanes walk the list of the opponent's hands that hold one card, a lane to a probe.
//   For each class in which the hero holds that card they keep the running sum before the class plus the one
//   after it, and at the end the card's total.
// Then each of the hero's hands looks up seven results. Slot 0 is always zero.
#pragma once

#include "layout.cuh"

// A card's list has two records in a word: the first one's hand times 4, its flags, the second one's flags, and
// its hand times 4. That takes the fewest instructions to reach a `float` from.
constexpr u32 HAND_BITS = 13, FLAG_BITS = 3;
constexpr u32 EMPTY = 1, OPENS = 2, CLOSES = 4;

struct alignas(4 * sizeof(Real)) Four {
  Real at[4];
};

struct alignas(16) Term {
  Real base, margin;
  u32 target;
};

// Where one of the hero's hands finds its results.
struct alignas(16) Lookup {
  u16 weaker, not_stronger, total, twin;
  u16 card_ahead[2], card_total[2];
};

// The walk of a side is: a slot for each of the opponent's hands, or 0, where the scan keeps its sum; the
// start of each list, and of the end; and the records, in fours.
struct ListStart {
  u16 four, slot;
};

static_assert(sizeof(Term) == 4 * sizeof(Real), "the host writes this layout");
static_assert(sizeof(Lookup) == 16, "the host writes this layout");
static_assert(sizeof(ListStart) == 4, "the host writes this layout");

// Results lie in planes of as many probes as one load can take.
constexpr u32 PLANE = 16 / sizeof(Real);

struct alignas(16) Result {
  Real at[PLANE];
};

__device__ __forceinline__ Real* result_column(Real* results, u32 slots, u32 probe) {
  return results + probe / PLANE * PLANE * slots + probe % PLANE;
}

// Scans two neighbouring probes. `column` is the first one's.
__device__ __forceinline__ void scan(const Real* first_reach, const Real* second_reach, u32 hands, const u16* keeps,
                                     Real* column) {
  const u32 lane = threadIdx.x % WARP;
  Pair carried = both(0);
#pragma unroll 1
  for (u32 first = 0; first < hands; first += 4 * WARP) {
    const u32 hand = first + 4 * lane;
    Four a{}, b{};
    ushort4 packed{};
    if (hand < hands) {
      a = *reinterpret_cast<const Four*>(first_reach + hand);
      b = *reinterpret_cast<const Four*>(second_reach + hand);
      packed = *reinterpret_cast<const ushort4*>(keeps + hand);
    }
    Pair own[4] = {{a.at[0], b.at[0]}};
#pragma unroll
    for (u32 i = 1; i < 4; i++) own[i] = own[i - 1] + Pair{a.at[i], b.at[i]};
    Pair sum = own[3];
#pragma unroll
    for (u32 distance = 1; distance < WARP; distance *= 2) {
      const Pair earlier{__shfl_up_sync(~0u, sum.a, distance), __shfl_up_sync(~0u, sum.b, distance)};
      if (lane >= distance) sum = sum + earlier;
    }
    const Pair before = carried + Pair{sum.a - own[3].a, sum.b - own[3].b};
    const u32 slots[4] = {packed.x, packed.y, packed.z, packed.w};
#pragma unroll
    for (u32 i = 0; i < 4; i++) {
      if (slots[i]) *reinterpret_cast<Pair*>(column + PLANE * slots[i]) = before + own[i];
    }
    carried = carried + Pair{__shfl_sync(~0u, sum.a, WARP - 1), __shfl_sync(~0u, sum.b, WARP - 1)};
  }
}

// Walks one card's list for one probe, and writes its results to `column`.
__device__ __forceinline__ void walk_list(const Real* reach, const uint2* records, ListStart start, u32 end, Real* column) {
  Real sum = 0, opened = 0;
  column += PLANE * start.slot;
#pragma unroll 1
  for (u32 four = start.four; four < end; four++) {
    const uint2 packed = records[four];
    const u32 words[2] = {packed.x, packed.y};
    Real terms[4];
#pragma unroll
    for (u32 i = 0; i < 4; i++) {
      const u32 hand = i % 2 ? words[i / 2] >> (32 - HAND_BITS) : words[i / 2] % (1 << HAND_BITS);
      terms[i] = *reinterpret_cast<const Real*>(reinterpret_cast<const u8*>(reach) + hand * (sizeof(Real) / 4));
    }
#pragma unroll
    for (u32 i = 0; i < 4; i++) {
      const u32 word = words[i / 2], shift = HAND_BITS + i % 2 * FLAG_BITS;
      if (word & OPENS << shift) opened = sum;
      if (!(word & EMPTY << shift)) sum += terms[i];
      if (word & CLOSES << shift) {
        *column = opened + sum;
        column += PLANE;
      }
    }
  }
  *column = sum;
}

// Makes a hand's seven look-ups for one plane's probes. `total` gets the opponent's reach that shares no card with the
// hand, and `lead` its weaker part less its stronger.
__device__ __forceinline__ void look_up(const Lookup& hand, const Result* plane, const u8* scratch,
                                        const u32 (&rows)[PLANE], Result& total, Result& lead) {
  const Result all = plane[hand.total], first = plane[hand.card_total[0]], second = plane[hand.card_total[1]];
  const Result weaker = plane[hand.weaker], not_stronger = plane[hand.not_stronger];
  const Result first_ahead = plane[hand.card_ahead[0]], second_ahead = plane[hand.card_ahead[1]];
#pragma unroll
  for (u32 i = 0; i < PLANE; i++) {
    // The twin is taken away twice, from the total and from the sum after its class alike.
    total.at[i] = all.at[i] - first.at[i] - second.at[i];
    lead.at[i] = weaker.at[i] + not_stronger.at[i] - first_ahead.at[i] - second_ahead.at[i] - total.at[i];
    if (hand.twin != NO_HAND) total.at[i] += reinterpret_cast<const Real*>(scratch + rows[i])[hand.twin];
  }
}

// Adds the values of an operation's terminals to the hero's rows. After the `header` come the probes' rows, then the
// terms. The hero's walk is in the scratch already, or on its way there.
template <bool LEAN>
__device__ __forceinline__ void evaluate_probes(const uint4* operation, uint4 header, const Side& own, u32 other_hands,
                                                const uint4* tables, const Stage& stage, Real* scratch, Rows own_rows) {
  // These have a byte for each probe, which counts its terms.
  const u32 first_four_counts = header.y;
  const u32 last_four_counts = header.z;
  const u32 probes = header.w;
  const u8* bytes = reinterpret_cast<const u8*>(scratch);
  const bool has_hands = 2 * threadIdx.x < own.hands;
  const u32* rows = reinterpret_cast<const u32*>(operation + 1);
  Real* results = scratch + stage.scratch.results_at;
  const u16* keeps = reinterpret_cast<const u16*>(scratch + stage.scratch.walk_at);
  const ListStart* starts = reinterpret_cast<const ListStart*>(keeps + other_hands);
  const uint2* records = reinterpret_cast<const uint2*>(keeps);
  const u32 probe = threadIdx.x % PROBES, lists = own.lists;
  const auto row = [&](u32 index) { return reinterpret_cast<const Real*>(bytes + rows[index]); };
  const Real* reach = row(probe);
  const Lookup* lookups = reinterpret_cast<const Lookup*>(tables + own.lookups_at) + 2 * threadIdx.x;
  Lookup hands[2];
  if (!LEAN && has_hands) hands[0] = lookups[0], hands[1] = lookups[1];
  __syncthreads();

  // The lists are longest first, and the scans take the warps that the last of them leave idle.
  const u32 list_tasks = (lists * PROBES + WARP - 1) / WARP;
#pragma unroll 1
  for (u32 task = threadIdx.x / WARP; task < list_tasks + (probes + 1) / 2; task += blockDim.x / WARP) {
    const u32 list = (task * WARP + threadIdx.x % WARP) / PROBES;
    if (task >= list_tasks) {
      const u32 scanned = 2 * (task - list_tasks);
      scan(row(scanned), row(scanned + 1), other_hands, keeps, result_column(results, stage.scratch.result_slots, scanned));
    } else if (list < lists) {
      walk_list(reach, records, starts[list], starts[list + 1].four, result_column(results, stage.scratch.result_slots, probe));
    }
  }
  __syncthreads();

  const Term* term = reinterpret_cast<const Term*>(operation + 3);
#pragma unroll 1
  for (u32 first = 0; has_hands && first < probes; first += PLANE) {
    const Result* plane = reinterpret_cast<const Result*>(result_column(results, stage.scratch.result_slots, first));
    u32 plane_rows[PLANE];
#pragma unroll
    for (u32 i = 0; i < PLANE; i++) plane_rows[i] = static_cast<const u32*>(__builtin_assume_aligned(rows + first, 4 * PLANE))[i];
    Result total[2], lead[2];
    look_up(LEAN ? lookups[0] : hands[0], plane, bytes, plane_rows, total[0], lead[0]);
    look_up(LEAN ? lookups[1] : hands[1], plane, bytes, plane_rows, total[1], lead[1]);
    const u32 counts = (first < 4 ? first_four_counts : last_four_counts) >> 8 * (first % 4);
#pragma unroll
    for (u32 i = 0; i < PLANE; i++) {
      const Pair totals{total[0].at[i], total[1].at[i]}, leads{lead[0].at[i], lead[1].at[i]};
#pragma unroll 1
      for (u32 left = counts >> 8 * i & 0xff; left > 0; left--) {
        const Term now = *term++;
        own_rows.put(now.target, fused(leads, both(now.margin), totals * both(now.base)));
      }
    }
  }
  __syncthreads();
}
