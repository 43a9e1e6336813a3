// What the kernels of the range plan are given, as `layout.rs`, `tables.rs` and `factors.rs` write it.
// Whoever includes this defines `Real`, the type of the arithmetic, and `Cell`, that of the stored state.
//
// A block runs one program on one board. Thread `i` owns the hands `2i` and `2i + 1` of both players in every
// row, so only terminals, which mix the hands, need barriers.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

constexpr u32 WARP = 32;
// The most hands, in pairs and whole warps.
constexpr u32 MAX_THREADS = 608;
constexpr u32 NO_HAND = 0xffff;
constexpr u32 NO_PLAYER = 2;
constexpr u32 NO_ROW = 0xffffffff;
constexpr u32 REACH_CHANNELS = 4;
constexpr u32 VALUE_CHANNELS = 2;
// How many probes are evaluated at once.
constexpr u32 PROBES = 8;

// One player's side of a board. Tables are in units of 16 bytes from the start of all tables.
struct alignas(16) Side {
  u64 state_at;     // the first cell of the player's rows of state
  u32 hands;        // padded to a multiple of 4
  u32 above_at;     // each hand's place on the parent board
  u32 walk_at;      // for evaluating this player's terminals: see `terminals.cuh`
  u32 walk_size;
  u32 lists;
  u32 lookups_at;
  u32 below_at;     // for each child board, each hand's place on it
  u32 orbits_at;    // for each hand, the first and the next of the hands that are like it
  u32 unused[2];
};

struct alignas(16) Board {
  Side sides[2];
  u32 parent, first_child, children;
  u32 weights_at;  // for each child, its weight as a `Real`
};

// One iteration of the update rule; see `Factors` in `engine/range/mod.rs`.
struct alignas(16) Factors {
  Real before, positive, negative, dither;
  Real damping, boost, older_weight, new_weight;
  Real lookahead, play, prediction, extra_reach;
  // Only the first iteration has a uniform share, and the cursor never rests there. So an evaluation may read
  // this from the factors at the cursor.
  Real uniform_share, unused[3];
};

// Where a block keeps what, in numbers from the start of its scratch. The rows come first.
struct Scratch {
  u32 results_at, result_slots, walk_at;  // see `terminals.cuh`
  u32 program_at;                         // a `Context`, then the program
  u32 len;
};

// One launch: a level, and a program for each of its pieces.
struct Stage {
  u64 play_at, sums_at, predictions_at;  // where each array starts among the cells; no predictions is 0
  u64 above_at, below_at, out_at;        // where the ports read and written start in the exchange
  u32 first_board, boards, subtrees, ports;
  u32 stride;                            // of a row at a port
  u32 programs_at, pieces;               // a table of where each piece's program starts, and of the end
  Scratch scratch;
  u32 ahead;                             // of the cursor, in the table of factors
  u32 channels;                          // for collecting: a bit for each channel in use, then one for its player
  u32 unused[2];
  double chance;
};

static_assert(sizeof(Side) == 48, "the host writes this layout");
static_assert(sizeof(Board) == 112, "the host writes this layout");
static_assert(sizeof(Factors) == 16 * sizeof(Real), "the host writes this layout");
static_assert(sizeof(Scratch) == 20, "the host writes this layout");
static_assert(sizeof(Stage) == 120, "the host writes this layout");

#define PARAMETERS                                                                                              \
  Cell *__restrict__ cells, Real *__restrict__ exchange, Real *device_scratch, const Board *__restrict__ boards, \
      const uint4 *__restrict__ tables, const Factors *__restrict__ factor_table, u32 *cursor, Stage stage

extern __shared__ uint4 shared[];

// Two neighbouring hands.
struct alignas(2 * sizeof(Real)) Pair {
  Real a, b;
};

__device__ __forceinline__ Pair operator+(Pair x, Pair y) { return {x.a + y.a, x.b + y.b}; }
__device__ __forceinline__ Pair operator-(Pair x, Pair y) { return {x.a - y.a, x.b - y.b}; }
__device__ __forceinline__ Pair operator*(Pair x, Pair y) { return {x.a * y.a, x.b * y.b}; }
__device__ __forceinline__ Pair both(Real x) { return {x, x}; }
__device__ __forceinline__ Pair fused(Pair x, Pair y, Pair z) { return {fma(x.a, y.a, z.a), fma(x.b, y.b, z.b)}; }
__device__ __forceinline__ Pair larger(Pair x, Pair y) { return {fmax(x.a, y.a), fmax(x.b, y.b)}; }
__device__ __forceinline__ Pair positive(Pair x) { return larger(x, both(0)); }

// Programs give rows by their byte in the scratch, and this is the calling thread's pair in one.
struct Rows {
  u8* first;

  __device__ Pair& operator[](u32 row) const { return *reinterpret_cast<Pair*>(first + row); }

  // A target has its lowest bit set if the row is to be added to, rather than set.
  __device__ void put(u32 target, Pair value) const {
    Pair& pair = (*this)[target & ~1u];
    if (target & 1) value = pair + value;
    pair = value;
  }
};

__device__ __forceinline__ Pair& pair_in(Real* row) { return reinterpret_cast<Pair*>(row)[threadIdx.x]; }

__device__ __forceinline__ void copy(uint4* to, const uint4* from, u32 size) {
#pragma unroll 2
  for (u32 index = threadIdx.x; index < size; index += blockDim.x) to[index] = from[index];
}

template <class T>
__device__ __forceinline__ Pair load(const T* cells) {
  return *reinterpret_cast<const Pair*>(cells);
}

template <class T>
__device__ __forceinline__ void store(T* cells, Pair value, u32) {
  *reinterpret_cast<Pair*>(cells) = value;
}

// See `Half` in `cell.rs`.
__device__ __forceinline__ Pair load(const u16* cells) {
  float a, b;
  asm("{.reg .b16 a, b; mov.b32 {a, b}, %2; cvt.f32.f16 %0, a; cvt.f32.f16 %1, b;}"
      : "=f"(a), "=f"(b)
      : "r"(*reinterpret_cast<const u32*>(cells)));
  return {a, b};
}

__device__ __forceinline__ void store(u16* cells, Pair value, u32 dither) {
  u32 halves;
  asm("{.reg .b16 a, b; cvt.rz.f16.f32 a, %1; cvt.rz.f16.f32 b, %2; mov.b32 %0, {a, b};}"
      : "=r"(halves)
      : "f"(__uint_as_float(__float_as_uint(value.a) + dither)), "f"(__uint_as_float(__float_as_uint(value.b) + dither)));
  *reinterpret_cast<u32*>(cells) = halves;
}
