// Multiplies the reach at a level's ports by the matrices of their boards; see `plan/range/matrices.rs`. A block has some
// ports and some classes of the hero's on one board, and a thread four of those ports and eight of those classes.
#pragma once

#include "layout.cuh"

constexpr u32 PRODUCT_THREADS = 128, TILE_CLASSES = 128, TILE_PORTS = 32;
// So many classes of the opponent's go through shared memory at a time.
constexpr u32 TILE_DEPTH = 16;

// The start of one player's classes on a board, which follow it.
struct alignas(16) Classes {
  u64 matrices_at;
  u32 count, planes;
};

// A class is known by its first hand: among the board's hands, among the weights of the range, and in a row.
struct alignas(8) Class {
  u16 hand, weight, place, size;
};

struct alignas(16) Product {
  double factors[3];  // for the planes that the level has
  u64 port;
};

static_assert(sizeof(Classes) == 16 && sizeof(Class) == 8 && sizeof(Product) == 32, "the host writes this layout");

// `stage.pieces` products start at `stage.programs_at`. They are added to the ports' values if `stage.out_rows` says that
// some have been collected.
INLINE void multiply_tile(Quad* exchange, const Real* matrices, const Board* boards, const uint4* tables, const Stage& stage) {
  // The padding spreads the columns over the banks.
  __shared__ Quad matrix_tile[TILE_DEPTH][TILE_CLASSES / 4 + 1], reach_tile[TILE_DEPTH][TILE_PORTS / 4 + 1];
  const u32 port_tiles = (stage.pieces + TILE_PORTS - 1) / TILE_PORTS, tiles = gridDim.x / stage.boards;
  const u32 board = blockIdx.x / tiles, tile = blockIdx.x % tiles;
  const u32 first_product = tile % port_tiles * TILE_PORTS, first_class = tile / port_tiles * TILE_CLASSES;
  const Side* sides = boards[stage.first_board + board].sides;
  const Classes* own = reinterpret_cast<const Classes*>(tables + sides[stage.hero].classes_at);
  const Classes* other = reinterpret_cast<const Classes*>(tables + sides[1 - stage.hero].classes_at);
  const u32 own_count = own->count, other_count = other->count;
  if (first_class >= own_count) return;
  const Product* products = reinterpret_cast<const Product*>(tables + stage.programs_at);
  const Quad* reach = exchange + stage.above_at + u64(board) * stage.ports * stage.stride;
  const Real* weights = reinterpret_cast<const Real*>(exchange + stage.weights_at);

  const u32 across = threadIdx.x % 16, down = threadIdx.x / 16;
  Quad sums[4][2] = {};
  for (u32 plane = 0; plane < own->planes; plane++) {
    const Real* matrix = matrices + own->matrices_at + u64(plane) * own_count * other_count;
    Real factors[4];
    u32 rows[4];
    EACH(i, 4) {
      const u32 product = first_product + down + 8 * i;
      factors[i] = product < stage.pieces ? Real(products[product].factors[plane]) : 0;
      rows[i] = product < stage.pieces ? u32(products[product].port) * stage.stride : 0;
    }
    for (u32 first = 0; first < other_count; first += TILE_DEPTH) {
      // OOP's classes are the rows of a matrix. Either way neighbouring threads load neighbouring numbers.
      EACH(i, TILE_DEPTH) {
        const u32 depth = stage.hero == 0 ? across : i, column = stage.hero == 0 ? down + 8 * i : threadIdx.x;
        const u32 theirs = first + depth, mine = first_class + column;
        const u32 index = stage.hero == 0 ? mine * other_count + theirs : theirs * own_count + mine;
        matrix_tile[depth][column / 4].at[column % 4] = theirs < other_count && mine < own_count ? matrix[index] : 0;
      }
      const bool exists = first + across < other_count;
      const Class theirs = exists ? reinterpret_cast<const Class*>(other + 1)[first + across] : Class{};
      const Real weight = exists ? weights[theirs.weight] : 0;
      EACH(i, 4) {
        const u32 port = down + 8 * i;
        reach_tile[across][port / 4].at[port % 4] = factors[i] * weight * reinterpret_cast<const Real*>(reach + rows[i])[theirs.hand];
      }
      __syncthreads();
#pragma unroll 4
      for (u32 depth = 0; depth < TILE_DEPTH; depth++) {
        const Quad by_port = reach_tile[depth][down], numbers[2] = {matrix_tile[depth][across], matrix_tile[depth][16 + across]};
        EACH(port, 4) EACH(half, 2) sums[port][half] = fused(numbers[half], splat(by_port.at[port]), sums[port][half]);
      }
      __syncthreads();
    }
  }

  const u32 orbits_at = sides[stage.hero].orbits_at;
  EACH(half, 2) EACH(i, 4) {
    const u32 mine = first_class + 4 * (16 * half + across) + i;
    if (mine >= own_count) continue;
    const Class own_class = reinterpret_cast<const Class*>(own + 1)[mine];
    EACH(port, 4) {
      const u32 product = first_product + 4 * down + port;
      if (product >= stage.pieces) continue;
      const Real value = sums[port][half].at[i] / own_class.size;
      const u64 row = (u64(board) * stage.ports + products[product].port) * stage.channels;
#pragma unroll 1
      for (u32 place = own_class.place; place != NO_HAND;) {
#pragma unroll 1
        for (u32 channel = 0; channel < stage.channels; channel++) {
          Real& to = reinterpret_cast<Real*>(exchange + stage.below_at + (row + channel) * stage.stride)[place];
          to = stage.out_rows > 0 ? to + value : value;
        }
        place = orbits_at > 0 ? reinterpret_cast<const ushort2*>(tables + orbits_at)[place].y : NO_HAND;
      }
    }
  }
}
