// The layout of a tile or a trunk, as `part.rs` writes it.
//
// A part is one run of bytes, in device memory or copied to shared memory. Its decisions are in
// breadth-first order, so a level, a decision's slots and the decisions under a slot are each a range.
// One block owns a part, and its threads stride over a range.
#pragma once

using u8 = unsigned char;
using u32 = unsigned int;
using u64 = unsigned long long;

constexpr int WARP = 32;

struct alignas(16) Part {
  u64 at;           // where it starts in device memory
  u32 shared_at;    // where it starts in shared memory
  u32 state_bytes;  // the prefix that outlives a launch
  u32 copied_bytes; // the prefix that shared memory holds: all but perhaps the rows
  u32 exchange_at;  // where a tile's reach is published, or where a trunk's stubs are
  u32 roots;        // a trunk's first slots, which have no decision
  u32 slots, decisions, levels, slices;
  u32 has_choices;  // whether a trunk is more than roots and stubs

  // The offset of each array. The strategy sums come first.
  u32 regrets, strategy, values, reach, decision_values, decision_shares;
  u32 level_starts, first_slots, parents, stubs, owners, first_children;
  u32 targets, steps, columns, payoffs;
};

static_assert(sizeof(Part) == 112, "the host writes this layout");

struct alignas(8) Level {
  u32 decision, slot;
};

// A part together with the place where its bytes are now.
template <class T>
struct View {
  Part part;
  u8* bytes;
  const u8* row_bytes;

  // For each slot.
  __device__ double* sums() const { return at<double>(0); }
  __device__ T* regrets() const { return at<T>(part.regrets); }
  __device__ T* strategy() const { return at<T>(part.strategy); }
  __device__ T* values() const { return at<T>(part.values); }
  __device__ T* reach() const { return at<T>(part.reach); }
  __device__ const u32* owners() const { return at<u32>(part.owners); }
  __device__ const u32* first_children() const { return at<u32>(part.first_children); }

  // For each decision. The parent of a tile's top decision is a slot of the trunk. A stub has no slots.
  __device__ T* decision_values() const { return at<T>(part.decision_values); }
  __device__ T* decision_shares() const { return at<T>(part.decision_shares); }
  __device__ const u32* first_slots() const { return at<u32>(part.first_slots); }
  __device__ const u32* parents() const { return at<u32>(part.parents); }

  // For each top decision of a tile: its stub among the trunk's decisions.
  __device__ const u32* stubs() const { return at<u32>(part.stubs); }

  __device__ Level level(u32 index) const { return at<Level>(part.level_starts)[index]; }

  // A tile's rows, in slices of one warp.
  __device__ const u32* targets() const { return at<u32>(part.targets); }
  __device__ const u32* steps() const { return at<u32>(part.steps); }
  __device__ const u32* columns() const { return reinterpret_cast<const u32*>(row_bytes + part.columns); }
  __device__ const T* payoffs() const { return reinterpret_cast<const T*>(row_bytes + part.payoffs); }

 private:
  template <class U>
  __device__ U* at(u32 offset) const {
    return reinterpret_cast<U*>(bytes + offset);
  }
};

// Calls `body` for each index of a range, shared among the block's threads.
template <class Body>
__device__ __forceinline__ void each(u32 begin, u32 end, Body body) {
#pragma unroll 1
  for (u32 index = begin + threadIdx.x; index < end; index += blockDim.x) body(index);
}
