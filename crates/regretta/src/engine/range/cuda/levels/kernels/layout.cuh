// What the kernels are given, as `layout.rs`, `tables.rs` and `encode.rs` write it. Places in the tables
// are in units of 16 bytes, and places in a block's scratch are in bytes.
//
// A row is a quad for each of a board's `quads` threads. Thread `t` owns the hands `t + i * quads`, so that neighbouring
// threads look up hands of like strength. It owns them in every row, so only probes need barriers.
#pragma once

#include "factors.cuh"
#include "quad.cuh"

constexpr u32 NO_ROW = 0xffffffff;
constexpr u32 NO_HAND = 0xffff;

// One player's side of a board.
struct alignas(16) Side {
  u64 state_at;    // the first quad of the player's rows of state
  u32 hands, quads;
  u32 places_at;   // a `Places` for each thread
  u32 walk_at;     // for this player's probes: see `probes.cuh`
  u32 walk_size;
  u32 lookups_at;
  u32 below_at;    // for each child board, each hand's place in a row there
  u32 orbits_at;   // for each hand, the first and the next of the hands that are like it; 0 if all differ
  u32 classes_at;  // of the board's matrices: see `products.cuh`
  u32 unused;
};

struct alignas(16) Board {
  Side sides[2];
  u32 parent, first_child, children;
  u32 weights_at;  // for each child, its weight as a `Real`
};

// Where a thread's hands are among those of the parent board, and among the weights of the range: 16 bits for each.
struct alignas(16) Places {
  uint2 above, weight;
};

// Returns the numbers at four such places.
INLINE Quad gather(const Quad* row, uint2 places) {
  const Real* numbers = reinterpret_cast<const Real*>(row);
  return {{numbers[places.x & 0xffff], numbers[places.x >> 16], numbers[places.y & 0xffff], numbers[places.y >> 16]}};
}

// One launch: a level, and a program for each of its pieces.
struct Stage {
  // Where arrays start among the cells, in quads. The regrets are first, and an array that is not updated is at 0.
  u64 hero_plays_at, opponent_plays_at, sums_at;
  // Where rows start in the exchange, in quads.
  u64 weights_at, above_at, below_at, out_at;
  u32 hero;
  u32 first_board, boards, ports_above, ports;
  u32 stride;               // of a row in the exchange
  u32 channels;             // the rows of a port's values: 2 in an evaluation, and otherwise 1
  u32 out_rows;             // of a board
  u32 programs_at, pieces;  // a `Program` for each piece
  u32 sums_ahead;           // of the cursor, in the table of factors
  u32 advances;             // whether the launch, which then has one block, moves the cursor to the next iteration
  // The scratch starts with a `Context` and then the results of probes.
  u32 probes_at, probe_stride, channel_stride, scratch_bytes;
  u32 walk_at;  // 0 if there are no probes
  u32 weights_row;  // the opponent's, which their places on the parent board follow
  u32 batches_at[2];  // where the batches lie in turn
  double chance;
};

// One player's rows in two arrays of a board: the one that is played from, and the one that is updated.
struct alignas(16) Arrays {
  Cells *plays, *updated;
};

// What a block works out once and keeps at the start of its scratch, in the groups in which its steps load it.
struct Context {
  struct alignas(sizeof(Quad)) {
    Real older_weight, new_weight, extra_reach;
    u32 dither;
  } sums;
  struct alignas(sizeof(Quad)) {
    Real negative, positive_less_negative, boost;
    u32 dither;
    Real damping, one_and_damping, lookahead;
  } regrets;
  Real before, play, prediction, uniform_share;
  // The opponent's sums are null if the launch leaves them alone.
  Arrays opponent, hero;
  // The board's first rows in the exchange.
  const Quad *above, *below;
  Quad* out;
};

static_assert(sizeof(Side) == 48, "the host writes this layout");
static_assert(sizeof(Board) == 112, "the host writes this layout");
static_assert(sizeof(Factors) == 16 * sizeof(Real), "the host writes this layout");
static_assert(sizeof(Stage) == 144, "the host writes this layout");
static_assert(sizeof(Context) == 4 * sizeof(Quad) + 64, "the host leaves this much room");

// Some of a player's rows of state.
struct alignas(8) StateRows {
  u32 first, count;
};

// A program is batches, each a `Batch` and then its descents, its probes and its ascents. All are whole `uint4`s. Every
// batch but the last has probes.
struct alignas(16) Batch {
  u32 descents_size, has_probes, ascents_size;
  u32 next_size;  // of the next batch, or 0
  // Rows of state to fetch ahead: the opponent's for the next batch, and the hero's for this one.
  StateRows opponent_rows, hero_rows;
};

// Where a piece's program starts in the tables.
struct alignas(16) Program {
  u32 at, first_size;
  StateRows opponent_rows;  // of the first batch
};

enum Kind : u32 { IMPORT, EXPORT, SPLIT, SPLIT_LOCKED, FETCH, ADD, SEND, DECIDE, DECIDE_LOCKED };

constexpr u32 KIND_BITS = 8;

INLINE constexpr u32 code_of(Kind kind, u32 actions) { return kind | actions << KIND_BITS; }

// The start of a descent or an ascent. `encode.rs` says what its fields mean for each kind, and what follows it.
struct alignas(16) Step {
  u32 code, index, from, to;

  INLINE Kind kind() const { return Kind(code % (1 << KIND_BITS)); }
  INLINE u32 actions() const { return code >> KIND_BITS; }
  // A lock's row of held hands follows those of the actions.
  INLINE u32 held_row() const { return kind() == SPLIT_LOCKED || kind() == DECIDE_LOCKED ? index + actions() : NO_ROW; }
};

// A `Value` of `plan/range/program`.
struct alignas(16) Value {
  u32 showdown, below;
  Real share;
};

// A batch's probes, each in its own place of these.
struct Probes {
  uint4 from, showdown, total;
  Quad tie, win_less_tie, lose_less_tie;
};

static_assert(sizeof(Batch) == 32 && sizeof(Step) == 16 && sizeof(Value) == 16, "the host writes this layout");
static_assert(sizeof(Probes) == 48 + 3 * sizeof(Quad), "the host writes this layout");

// The calling thread's quad in each row of a block's scratch.
struct Rows {
  u8* first;

  INLINE Quad& operator[](u32 row) const { return *reinterpret_cast<Quad*>(first + row); }

  // A target has its lowest bit set if the row is to be added to, rather than set.
  INLINE void put(u32 target, Quad value) const {
    Quad& quad = (*this)[target & ~1u];
    if (target & 1) value = quad + value;
    quad = value;
  }
};

// The calling thread's cells in each of a player's rows of one array.
struct Array {
  Cells* first;
  u32 quads;

  INLINE Cells* operator[](u32 row) const {
    Cells* cells = first + (row * quads + threadIdx.x);
    __builtin_assume(__isGlobal(cells));
    return cells;
  }
};
