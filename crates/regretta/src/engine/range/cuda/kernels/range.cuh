// The kernels of the range plan: the interpreter of programs, and the sum over the cards of a deal.
#pragma once

#include "decisions.cuh"
#include "river.cuh"
#include "terminals.cuh"

// The lowest byte of an operation; see `encode.rs`. Two and three actions have kinds of their own.
enum Kind : u32 {
  DESCEND_2, DESCEND_3, UPDATE_2, UPDATE_3, MEAN_2, MEAN_3, IMPORT, EXPORT, FETCH, DESCEND, UPDATE, MEAN, BEST,
  TERMINALS, PREFETCH, END
};

// The registers cannot hold an update's actions as `double`.
constexpr bool SHORT_UPDATES = sizeof(Real) == 4;

// Starts bringing cells to the second-level cache.
__device__ __forceinline__ void prefetch(const Cell* first, u32 len) {
  constexpr u32 LINE = 128 / sizeof(Cell);
#pragma unroll 1
  for (u32 cell = threadIdx.x * LINE; cell < len; cell += blockDim.x * LINE) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(first + cell));
  }
}

// What comes before the program in the scratch.
struct Context {
  Board board;
  Factors factors;
};

// Runs one piece's program on one board. `LEAN` loads less ahead, for where numbers or addresses are 64 bits wide
// and registers are short.
//
// The loop is bound by instructions and by shared memory at once. So it gains nothing from loading the next operation's
// operands ahead, whose decoding costs what it hides, from preloading the first-level cache, from more threads than
// pairs of hands, from 64 or 96 registers, or from other numbers of pieces.
template <bool LEAN>
__device__ __forceinline__ void interpret(Cell* cells, Real* exchange, Real* all_scratch, u32 board_index, const uint4* tables,
                                          const Stage& stage) {
  u32 walked = NO_PLAYER;  // whose walk is in the scratch
  for (u32 next = stage.scratch.program_at * sizeof(Real) + sizeof(Context);;) {
    // This keeps the compiler from holding in registers every address that it could work out before the loop.
    u32 zero = 0;
    if (LEAN) asm volatile("" : "+r"(zero));
    Real* scratch = all_scratch + zero;
    const Context& context = *reinterpret_cast<const Context*>(scratch + stage.scratch.program_at);
    const Board& board = context.board;
    const Rows rows{reinterpret_cast<u8*>(&pair_in(scratch))};
    const uint4* operation = reinterpret_cast<const uint4*>(reinterpret_cast<u8*>(scratch) + next);
    // `encode.rs` has a table of what the words mean in each kind of operation.
    const uint4 header = *operation;
    const u32 size = header.x >> 16;
    next += size;
    const u32 kind = header.x & 0xff;
    const u32 player = header.x >> 8 & 0xff;
    const Side& side = board.sides[player];
    const u32 hands = side.hands;
    const u32* row_table = reinterpret_cast<const u32*>(operation + 1);
    if (kind < TERMINALS) {
      if (2 * threadIdx.x >= hands) continue;
      if (kind >= IMPORT && kind <= FETCH) {
        const u32 port_row = header.y;
        const u32 rows_per_board = header.z;
        const u32 own_row = header.w;
        if (kind == IMPORT) {
          const Real* from = exchange + stage.above_at + u64(board.parent * rows_per_board + port_row) * stage.stride;
          const ushort2 above = reinterpret_cast<const ushort2*>(tables + side.above_at)[threadIdx.x];
          rows[own_row] = {above.x != NO_HAND ? from[above.x] : 0, above.y != NO_HAND ? from[above.y] : 0};
        } else if (kind == EXPORT) {
          pair_in(exchange + stage.out_at + u64(board_index * rows_per_board + port_row) * stage.stride) = rows[own_row];
        } else {
          rows.put(own_row, pair_in(exchange + stage.below_at + u64(board_index * rows_per_board + port_row) * stage.stride));
        }
        continue;
      }
      const u32 state_row = header.y;
      const u32 reach_row = header.z;
      const u32 target = header.w;
      Cell* play = cells + stage.play_at + side.state_at + (state_row * hands + 2 * threadIdx.x);
      const Actions<2> two{2, hands, row_table};
      const Actions<3> three{3, hands, row_table};
      if (kind == DESCEND_2) {
        descend(two, play, context.factors, rows, reach_row);
      } else if (kind == UPDATE_2 && SHORT_UPDATES) {
        rows.put(target, update(two, play, stage, context.factors, rows, reach_row));
      } else if (kind == DESCEND_3) {
        descend(three, play, context.factors, rows, reach_row);
      } else if (kind == UPDATE_3 && SHORT_UPDATES) {
        rows.put(target, update(three, play, stage, context.factors, rows, reach_row));
      } else if (kind <= MEAN_3) {
        rows.put(target, kind == MEAN_2 ? mean(two, play, rows) : mean(three, play, rows));
      } else {
        const Actions<0> any{row_table[0], hands, row_table + 1};
        if (kind == DESCEND) {
          descend(any, play, context.factors, rows, reach_row);
        } else if (kind == UPDATE) {
          rows.put(target, update(any, play, stage, context.factors, rows, reach_row));
        } else {
          rows.put(target, kind == MEAN ? mean(any, play, rows) : best(any, rows));
        }
      }
    } else if (kind == TERMINALS) {
      if (walked != player) copy(reinterpret_cast<uint4*>(scratch + stage.scratch.walk_at), tables + side.walk_at, side.walk_size);
      walked = player;
      evaluate_probes<LEAN>(operation, header, side, board.sides[1 - player].hands, tables, stage, scratch, rows);
    } else if (kind == PREFETCH) {
      const u32 updating_players = header.y;
#pragma unroll
      for (u32 each = 0; each < 2; each++) {
        const Cell* first = cells + board.sides[each].state_at + u64(row_table[2 * each]) * board.sides[each].hands;
        const u32 len = row_table[2 * each + 1] * board.sides[each].hands;
        prefetch(first + stage.play_at, len);
        if (updating_players >> each & 1) prefetch(first + stage.sums_at, len);
      }
    } else {
      return;
    }
  }
}

// Copies a pair of a board and a piece to the scratch, and runs it.
template <bool LEAN>
__device__ __forceinline__ void run(PARAMETERS, Real* scratch, u32 item) {
  const u32 board = item / stage.pieces;
  const u32* program = reinterpret_cast<const u32*>(tables + stage.programs_at) + item % stage.pieces;
  Context* context = reinterpret_cast<Context*>(scratch + stage.scratch.program_at);
  const u32 ahead = *cursor + stage.ahead, first = program[0], end = program[1];
  copy(reinterpret_cast<uint4*>(&context->board), reinterpret_cast<const uint4*>(boards + stage.first_board + board),
       sizeof(Board) / sizeof(uint4));
  copy(reinterpret_cast<uint4*>(context + 1), tables + first, end - first);
  copy(reinterpret_cast<uint4*>(&context->factors), reinterpret_cast<const uint4*>(factor_table + ahead), sizeof(Factors) / sizeof(uint4));
  if (threadIdx.x < PROBES) *result_column(scratch + stage.scratch.results_at, stage.scratch.result_slots, threadIdx.x) = 0;
  __syncthreads();
  interpret<LEAN>(cells, exchange, scratch, board, tables, stage);
}

// At `float` a looser bound holds a thread to fewer registers, so that more blocks fit.
constexpr u32 THREAD_BOUND = sizeof(Real) == 4 ? 896 : MAX_THREADS;

extern "C" __global__ void __launch_bounds__(THREAD_BOUND, 1) run_in_shared_memory(PARAMETERS) {
  run<sizeof(Real) == 8>(cells, exchange, device_scratch, boards, tables, factor_table, cursor, stage, reinterpret_cast<Real*>(shared), blockIdx.x);
}

// For programs whose rows outgrow shared memory. Each block takes several items in turn.
extern "C" __global__ void __launch_bounds__(MAX_THREADS, 1) run_in_device_memory(PARAMETERS) {
  Real* scratch = device_scratch + u64(blockIdx.x) * stage.scratch.len;
  for (u32 item = blockIdx.x; item < stage.boards * stage.pieces; item += gridDim.x) {
    run<true>(cells, exchange, device_scratch, boards, tables, factor_table, cursor, stage, scratch, item);
    __syncthreads();
  }
}

// Sums the values of a port over the cards of its deal: a block to each board, port and channel in use.
extern "C" __global__ void __launch_bounds__(MAX_THREADS, 1) collect(PARAMETERS) {
  Real* sums = reinterpret_cast<Real*>(shared);
  const u32 used = __popc(stage.channels & 3), channel = used == 2 ? blockIdx.x % 2 : stage.channels >> 1 & 1;
  const u32 port = blockIdx.x / used % stage.ports, board_index = blockIdx.x / used / stage.ports;
  const Board& board = boards[stage.first_board + board_index];
  const Side& side = board.sides[stage.channels >> (2 + channel) & 1];
  const u64 board_len = u64(stage.ports) * VALUE_CHANNELS * stage.stride, in_board = (port * VALUE_CHANNELS + channel) * u64(stage.stride);
  const bool has_hands = 2 * threadIdx.x < side.hands;
  const ushort2* all_places = reinterpret_cast<const ushort2*>(tables + side.below_at) + threadIdx.x;
  const Real* weights = reinterpret_cast<const Real*>(tables + board.weights_at);
  Real* values = exchange + stage.above_at + board.first_child * board_len + in_board;
  // The children's rows go through shared memory, where reading them out of order is cheap. The tables are
  // padded to whole groups of boards.
  constexpr u32 BOARDS_AT_ONCE = 32 / sizeof(Real);
  Pair sum = both(0);
  for (u32 first = 0; first < board.children; first += BOARDS_AT_ONCE) {
    ushort2 places[BOARDS_AT_ONCE];
    if (has_hands) {
      Pair loaded[BOARDS_AT_ONCE];
#pragma unroll
      for (u32 i = 0; i < BOARDS_AT_ONCE; i++) {
        places[i] = all_places[(first + i) * (side.hands / 2)];
        loaded[i] = first + i < board.children ? pair_in(values + (first + i) * board_len) : both(0);
      }
#pragma unroll
      for (u32 i = 0; i < BOARDS_AT_ONCE; i++) pair_in(sums + i * stage.stride) = loaded[i];
    }
    __syncthreads();
    if (has_hands) {
#pragma unroll
      for (u32 i = 0; i < BOARDS_AT_ONCE; i++) {
        const Real* row = sums + i * stage.stride;
        const Pair term{places[i].x != NO_HAND ? row[places[i].x] : 0, places[i].y != NO_HAND ? row[places[i].y] : 0};
        sum = fused(term, both(weights[first + i]), sum);
      }
    }
    __syncthreads();
  }
  if (has_hands) pair_in(sums) = sum;
  __syncthreads();
  const ushort2* orbits = reinterpret_cast<const ushort2*>(tables + side.orbits_at);
  Real* out = exchange + stage.below_at + board_index * board_len + in_board;
  for (u32 hand = threadIdx.x; hand < side.hands; hand += blockDim.x) {
    Real sum = 0, count = 0;
    for (u32 like = orbits[hand].x; like != NO_HAND; like = orbits[like].y, count++) sum += sums[like];
    out[hand] = sum * Real(stage.chance) / count;
  }
}

// Moves the cursor past the iterations of a graph.
extern "C" __global__ void advance(PARAMETERS) {
  if (threadIdx.x == 0) *cursor += stage.ahead;
}
