// The kernels that sweep a level: its programs, the sum over the cards of its deal, and the products with its matrices.
#pragma once

#include "products.cuh"
#include "program.cuh"
#include "regretta_graph.cuh"

// The kernels of an iteration start early. Those that evaluate cannot, as they only read `cells`.
#define PARAMETERS                                                                                                 \
  Cells *__restrict__ cells, Quad *__restrict__ exchange, uint4 *device_scratch, const Board *__restrict__ boards, \
      const uint4 *__restrict__ tables, const Factors *__restrict__ factors, u32 *cursor, const __grid_constant__ Stage stage
#define MEMORY Memory{cells, exchange, boards, tables, factors, cursor}

extern __shared__ Quad shared[];

// Enough for 1,326 hands, in whole warps.
constexpr u32 MAX_THREADS = 352;

// Fewer registers let more blocks share a multiprocessor. At `double` a block for 1,326 hands must still fit.
constexpr int REGISTERS = sizeof(Real) == 4 ? 96 : 168;
constexpr int DEVICE_REGISTERS = 168;
// The registers cannot hold a decision's actions as `double`.
constexpr bool SHORT_STEPS = sizeof(Real) == 4;

// Returns a block's scratch in shared memory. It lies at a fixed address, which saves an addition in every access: the
// start of `shared` is known only at run time. The host allocates as much more as lies between the two.
INLINE void* shared_scratch(const Stage& stage) {
  constexpr u32 ADDRESS = 1024;
  u32 bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  const u32 start = __cvta_generic_to_shared(shared);
  if (start > ADDRESS || start + bytes < ADDRESS + stage.scratch_bytes) __trap();
  return __cvta_shared_to_generic(ADDRESS);
}

// An item is a pair of a board and a piece.
template <bool EVALUATES, bool SHORT>
INLINE void run(const Memory& memory, const Stage& stage, void* scratch, u32 item) {
  const Program program = reinterpret_cast<const Program*>(memory.tables + stage.programs_at)[item % stage.pieces];
  Interpreter<EVALUATES, SHORT>(memory, stage, static_cast<u8*>(scratch), item / stage.pieces, program).run(program);
}

// For programs whose rows outgrow shared memory. Each block takes several items in turn.
template <bool EVALUATES>
INLINE void run_in_device_memory(const Memory& memory, const Stage& stage, uint4* device_scratch) {
  uint4* scratch = device_scratch + u64(blockIdx.x) * (stage.scratch_bytes / sizeof(uint4));
  for (u32 item = blockIdx.x; item < stage.boards * stage.pieces; item += gridDim.x) {
    run<EVALUATES, false>(memory, stage, scratch, item);
    __syncthreads();
  }
}

extern "C" __global__ void __maxnreg__(REGISTERS) update_in_shared_memory(PARAMETERS) {
  regretta_graph::start_early();
  run<false, SHORT_STEPS>(MEMORY, stage, shared_scratch(stage), blockIdx.x);
}

extern "C" __global__ void __maxnreg__(REGISTERS) evaluate_in_shared_memory(PARAMETERS) {
  run<true, SHORT_STEPS>(MEMORY, stage, shared_scratch(stage), blockIdx.x);
}

extern "C" __global__ void __maxnreg__(DEVICE_REGISTERS) update_in_device_memory(PARAMETERS) {
  regretta_graph::start_early();
  run_in_device_memory<false>(MEMORY, stage, device_scratch);
}

extern "C" __global__ void __maxnreg__(DEVICE_REGISTERS) evaluate_in_device_memory(PARAMETERS) {
  run_in_device_memory<true>(MEMORY, stage, device_scratch);
}

// Gives each hand the mean over those that are like it, which stands for the cards that were left out. All threads call it.
INLINE Quad symmetrise(Quad sums, bool has_hands, const ushort2* orbits) {
  if (has_hands) shared[threadIdx.x] = sums;
  __syncthreads();
  if (has_hands) EACH(i, 4) {
    Real sum = 0, count = 0;
    for (u32 like = orbits[4 * threadIdx.x + i].x; like != NO_HAND; like = orbits[like].y, count++) {
      sum += reinterpret_cast<const Real*>(shared)[like];
    }
    sums.at[i] = sum / count;
  }
  return sums;
}

// The matrices come in the place of the scratch.
extern "C" __global__ void __launch_bounds__(PRODUCT_THREADS, sizeof(Real) == 4 ? 3 : 2) multiply(PARAMETERS) {
  regretta_graph::start_early();
  multiply_tile(exchange, reinterpret_cast<const Real*>(device_scratch), boards, tables, stage);
}

// Sums the values of a port over the cards of its deal: a block to each board, port and channel. Each port's subtree is at
// `stage.programs_at`, and each of those cards has `stage.out_rows`.
extern "C" __global__ void __launch_bounds__(MAX_THREADS, 1) collect(PARAMETERS) {
  regretta_graph::start_early();
  const u32 rows_per_board = stage.ports * stage.channels, row = blockIdx.x % rows_per_board;
  const u32 subtree = reinterpret_cast<const u32*>(tables + stage.programs_at)[row / stage.channels];
  const Board board = boards[stage.first_board + blockIdx.x / rows_per_board];
  const Side side = stage.hero == 0 ? board.sides[0] : board.sides[1];
  const bool has_hands = threadIdx.x < side.quads;
  const ushort4* all_places = reinterpret_cast<const ushort4*>(tables + side.below_at) + threadIdx.x;
  const Real* weights = reinterpret_cast<const Real*>(tables + board.weights_at);
  const u64 board_len = u64(stage.out_rows) * stage.stride;
  const Quad* values = exchange + stage.above_at + board.first_child * board_len + u64(subtree * stage.channels + row % stage.channels) * stage.stride;

  // The children's rows go through shared memory, where reading them out of order is cheap. The tables are padded to whole
  // groups of boards.
  constexpr u32 BOARDS_AT_ONCE = 32 / sizeof(Real);
  Quad sum = splat(0);
  for (u32 first = 0; subtree != NO_ROW && first < board.children; first += BOARDS_AT_ONCE) {
    ushort4 places[BOARDS_AT_ONCE] = {};
    Real own_weights[BOARDS_AT_ONCE] = {};
    if (has_hands) {
      Quad loaded[BOARDS_AT_ONCE];
      EACH(i, BOARDS_AT_ONCE) {
        places[i] = all_places[(first + i) * side.quads];
        own_weights[i] = weights[first + i];
        loaded[i] = first + i < board.children ? values[(first + i) * board_len + threadIdx.x] : splat(0);
      }
      EACH(i, BOARDS_AT_ONCE) shared[i * stage.stride + threadIdx.x] = loaded[i];
    }
    __syncthreads();
    if (has_hands) EACH(i, BOARDS_AT_ONCE) {
      const Real* row = reinterpret_cast<const Real*>(shared + i * stage.stride);
      const auto value = [&](u32 place) { return place == NO_HAND ? 0 : row[place]; };
      sum = fused({{value(places[i].x), value(places[i].y), value(places[i].z), value(places[i].w)}}, splat(own_weights[i]), sum);
    }
    __syncthreads();
  }
  if (side.orbits_at > 0) sum = symmetrise(sum, has_hands, reinterpret_cast<const ushort2*>(tables + side.orbits_at));
  if (has_hands) exchange[stage.below_at + u64(blockIdx.x) * stage.stride + threadIdx.x] = sum * splat(stage.chance);
}
