// Fills the matrices of flops and turns with the results of each pair of classes over the cards to come; see `runouts.rs`.
// A block has a square of one board's matrices, and a thread four rows and four columns of that.
#include "strength.cuh"

using u32 = unsigned;
using u64 = unsigned long long;

constexpr u32 THREADS = 256, TILE = 64;
// So many run-outs' strengths go through shared memory at a time.
constexpr u32 DEPTH = 16;
constexpr u32 MOST_RUNOUTS = 49 * 48 / 2;

// A hand, and the size of its class. That is 0 where a class has no further hand.
struct alignas(4) Member {
  unsigned char high, low, size, unused;
};

// From `members_at` on come the first hand of each of OOP's classes, and then `turns` times one hand of each of IP's.
struct alignas(8) Board {
  u64 cards, matrices_at;
  u32 members_at, rows, columns, turns, has_ties, unused;
};

static_assert(sizeof(Member) == 4 && sizeof(Board) == 40, "the host writes this layout");

__device__ inline u64 bit(u32 card) { return 1ull << (16 * (card % 4) + card / 4); }

// Lists every way to complete a board, which has the bit `card` for each of its cards. Returns their number.
__device__ inline u32 list_runouts(u64 cards, u64* runouts) {
  __shared__ u64 left[52];
  u64 board = 0;
  u32 count = 0;
  for (u32 card = 0; card < 52; card++) {
    if (cards >> card & 1) {
      board |= bit(card);
    } else if (count++ == threadIdx.x) {
      left[threadIdx.x] = bit(card);
    }
  }
  __syncthreads();
  const u32 last = threadIdx.x;
  if (count == 48) {
    if (last < count) runouts[last] = board | left[last];
    return count;
  }
  for (u32 other = 0; last < count && other < last; other++) runouts[last * (last - 1) / 2 + other] = board | left[last] | left[other];
  return MOST_RUNOUTS;
}

template <typename Real>
__device__ inline void fill(const Board* boards, const Member* all_members, Real* matrices) {
  const Board board = boards[blockIdx.x];
  const u32 first_row = blockIdx.y * TILE, first_column = blockIdx.z * TILE;
  if (first_row >= board.rows || first_column >= board.columns) return;
  const Member* members = all_members + board.members_at;

  __shared__ u64 runouts[MOST_RUNOUTS];
  // The rows come first, and then the columns. A hand has the strength 0 where it is blocked.
  __shared__ u64 hands[2 * TILE];
  __shared__ alignas(16) u32 strengths[DEPTH][2 * TILE];
  const u32 count = list_runouts(board.cards, runouts);
  // As many run-outs block the one hand alone as the other, so those cancel out of the lead.
  const int blocking_both = count == MOST_RUNOUTS ? 4 : 0, possible = count == MOST_RUNOUTS ? 990 : 44;

  const u32 down = 4 * (threadIdx.x / 16), across = TILE + 4 * (threadIdx.x % 16), own = threadIdx.x % (2 * TILE);
  int leads[4][4] = {}, ties[4][4] = {};
  for (u32 turn = 0; turn < board.turns; turn++) {
    const u32 place = own < TILE ? first_row + own : first_column + own - TILE;
    const bool exists = place < (own < TILE ? board.rows : board.columns);
    const Member member = exists ? members[own < TILE ? place : board.rows + turn * board.columns + place] : Member{};
    const u64 hand = member.size > 0 ? bit(member.high) | bit(member.low) : 0;
    __syncthreads();
    if (threadIdx.x < 2 * TILE) hands[own] = hand;

    // The wins are in the lower half of each, and the losses in the upper.
    u32 results[4][4] = {};
    for (u32 first = 0; first < count; first += DEPTH) {
      for (u32 depth = threadIdx.x / (2 * TILE); depth < DEPTH; depth += THREADS / (2 * TILE)) {
        const bool is_dealt = hand != 0 && first + depth < count && (runouts[first + depth] & hand) == 0;
        strengths[depth][own] = is_dealt ? strength(runouts[first + depth] | hand) : 0;
      }
      __syncthreads();
#pragma unroll 4
      for (u32 depth = 0; depth < DEPTH; depth++) {
        for (u32 row = 0; row < 4; row++) {
          for (u32 column = 0; column < 4; column++) {
            const u32 mine = strengths[depth][down + row], theirs = strengths[depth][across + column];
            results[row][column] += mine > theirs ? 1 : mine < theirs ? 1 << 16 : 0;
          }
        }
      }
      __syncthreads();
    }

    for (u32 row = 0; row < 4; row++) {
      for (u32 column = 0; column < 4; column++) {
        const bool is_pair = hands[across + column] != 0 && (hands[down + row] & hands[across + column]) == 0;
        const int wins = results[row][column] & 0xffff, losses = results[row][column] >> 16;
        leads[row][column] += is_pair ? wins - losses : 0;
        ties[row][column] += is_pair ? int(count) - wins - losses - blocking_both : 0;
      }
    }
  }

#pragma unroll
  for (u32 row = 0; row < 4; row++) {
#pragma unroll
    for (u32 column = 0; column < 4; column++) {
      const u32 mine = first_row + down + row, theirs = first_column + across - TILE + column;
      if (mine >= board.rows || theirs >= board.columns) continue;
      Real* lead = matrices + board.matrices_at + mine * board.columns + theirs;
      *lead = Real(members[mine].size * leads[row][column]) / possible;
      if (board.has_ties) lead[board.rows * board.columns] = Real(members[mine].size * ties[row][column]) / possible;
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS) fill_f32(const Board* boards, const Member* members, float* matrices) {
  fill(boards, members, matrices);
}

extern "C" __global__ void __launch_bounds__(THREADS) fill_f64(const Board* boards, const Member* members, double* matrices) {
  fill(boards, members, matrices);
}
