// The steps of an iteration and of an evaluation, for the tile that a block owns in a pass, and for the
// pass's trunk. Between two steps the blocks must wait for each other: at the end of a kernel, or at a barrier.
#pragma once

#include "sweeps.cuh"

constexpr u32 MAX_STRETCHES = 72;

// A stretch of iterations, perhaps with an evaluation after it.
struct Stretch {
  u32 end;  // in the table of discounts
  u32 evaluated;
};

// What the host asks for, and how far the device has come; see `control.rs`.
struct Control {
  double target;  // the exploitability at which to stop
  u32 cursor;     // the next iteration's place in the table of discounts
  u32 evaluated_at;  // the cursor at the last evaluation
  u32 stretch, stretch_count;
  u32 arrivals, awaited;  // the grid barrier's count, and what it was at the end of the last launch
  Stretch stretches[MAX_STRETCHES];
};

// What is fixed when a kernel is added to a graph; see `buffers.rs`.
struct Setup {
  u32 players, passes, tiles;
  u32 average;          // whether to spread the average strategy rather than the current one
  u32 pass, ahead;      // for a single step: its pass, and its iteration's distance from the cursor
  u32 shared_reach_at;  // where a lone block keeps the published reach in shared memory, or 0
};

static_assert(sizeof(Control) == 608, "the host writes this layout");
static_assert(sizeof(Setup) == 28, "the host writes this layout");

template <class T>
struct Buffers {
  u8* memory;
  const Part* parts;  // for each pass: its trunk, then its tiles
  T* reach;           // every tile's, for the other players' rows
  T* stubs;           // for each pass: a value for each of the trunk's decisions, then a share for each
  const Discounts* discounts;
  Control* control;
  double* roots;  // for each player: the value, then the best-response value
  Setup setup;

  __device__ const Part& trunk_part(u32 pass) const { return parts[pass * (setup.tiles + 1)]; }
  __device__ const Part& tile_part(u32 pass) const { return parts[pass * (setup.tiles + 1) + 1 + blockIdx.x]; }
};

// What every kernel takes, in the order of `Buffers`.
#define PARAMETERS                                                                                       \
  u8 *memory, const Part *parts, Real *reach, Real *stubs, const Discounts *discounts, Control *control, \
      double *roots, Setup setup
#define ARGUMENTS memory, parts, reach, stubs, discounts, control, roots, setup

// Parts where they lie in device memory. One block owns each trunk, and a tile's reach is the published one.
template <class T>
struct Streamed {
  static constexpr bool RESIDENT = false;
  using HeldDiscounts = const Discounts&;
  const Buffers<T>& buffers;

  __device__ View<T> view(const Part& part) const {
    return {part, buffers.memory + part.at, buffers.memory + part.at};
  }
  __device__ View<T> trunk(u32 pass) const { return view(buffers.trunk_part(pass)); }
  __device__ View<T> tile(u32 pass) const { return view(buffers.tile_part(pass)); }
  __device__ T* published() const { return buffers.reach; }
  __device__ T* own_reach(const View<T>& tile) const { return buffers.reach + tile.part.exchange_at; }
};

// Parts copied to shared memory, after their descriptions. Every block has its own copy of each trunk and
// does the same work on it, which saves waiting for one block to do it.
template <class T>
struct Resident {
  static constexpr bool RESIDENT = true;
  // A copy, so that the one load from device memory in an iteration starts long before it is needed.
  using HeldDiscounts = const Discounts;
  const Buffers<T>& buffers;
  u8* shared;

  __device__ Part* parts() const { return reinterpret_cast<Part*>(shared); }
  __device__ View<T> view(const Part& part) const {
    u8* bytes = shared + part.shared_at;
    return {part, bytes, part.copied_bytes > part.columns ? bytes : buffers.memory + part.at};
  }
  __device__ View<T> trunk(u32 pass) const { return view(parts()[2 * pass]); }
  __device__ View<T> tile(u32 pass) const { return view(parts()[2 * pass + 1]); }
  __device__ T* published() const {
    const u32 at = buffers.setup.shared_reach_at;
    return at > 0 ? reinterpret_cast<T*>(shared + at) : buffers.reach;
  }
  __device__ T* own_reach(const View<T>& tile) const { return tile.reach(); }

  __device__ void load() const {
    for (u32 index = 0; index < 2 * buffers.setup.passes; index++) {
      const Part& part = index % 2 == 0 ? buffers.trunk_part(index / 2) : buffers.tile_part(index / 2);
      copy(parts() + index, &part, sizeof(Part));
      copy(shared + part.shared_at, buffers.memory + part.at, part.copied_bytes);
    }
    __syncthreads();
  }

  __device__ void store() const {
    for (u32 index = 0; index < 2 * buffers.setup.passes; index++) {
      const Part& part = parts()[index];
      if (index % 2 == 1 || blockIdx.x == 0) copy(buffers.memory + part.at, shared + part.shared_at, part.state_bytes);
    }
  }

 private:
  __device__ static void copy(void* to, const void* from, u32 bytes) {
#pragma unroll 4
    for (u32 index = threadIdx.x; index < bytes / sizeof(uint4); index += blockDim.x) {
      static_cast<uint4*>(to)[index] = static_cast<const uint4*>(from)[index];
    }
  }
};

// Hands the entries of a tile's top decisions to their stubs.
template <class T>
__device__ __forceinline__ void send(const View<T>& tile, const T* per_decision, T* stubs) {
  if (tile.part.levels == 0) return;
  each(0, tile.level(1).decision, [&](u32 top) { stubs[tile.stubs()[top]] = per_decision[top]; });
}

// Takes in the stubs' values, and starts the trunk's slots, which have no rows, from zero.
template <class T>
__device__ __forceinline__ void receive(const View<T>& trunk, const T* stubs) {
  each(0, trunk.part.decisions, [&](u32 decision) { trunk.decision_values()[decision] = stubs[decision]; });
  each(0, trunk.part.slots, [&](u32 slot) { trunk.values()[slot] = 0; });
  __syncthreads();
}

// Finds the tile's values against the published reach, and sends them to a trunk that has choices.
template <class T, template <class> class Place>
__device__ __forceinline__ void value_tile(const Place<T>& place, u32 pass) {
  const View<T> tile = place.tile(pass), trunk = place.trunk(pass);
  multiply(tile, place.published(), place.buffers.setup.players - 1);
  sum_values(tile);
  if (trunk.part.has_choices) send(tile, tile.decision_values(), place.buffers.stubs + trunk.part.exchange_at);
}

template <class T, template <class> class Place>
__device__ __forceinline__ void update_tile(const Place<T>& place, u32 pass, const Discounts& discounts) {
  const View<T> tile = place.tile(pass);
  update_regrets(tile, place.own_reach(tile), discounts);
}

template <class T, template <class> class Place>
__device__ __forceinline__ void update_trunk(const Place<T>& place, u32 pass, const Discounts& discounts) {
  const View<T> trunk = place.trunk(pass);
  receive(trunk, place.buffers.stubs + trunk.part.exchange_at);
  sum_values(trunk);
  update_regrets(trunk, trunk.reach(), discounts);
}

template <class T, template <class> class Place>
__device__ __forceinline__ void spread_trunk(const Place<T>& place, u32 pass, bool average) {
  const View<T> trunk = place.trunk(pass);
  spread(trunk, probabilities(trunk, average), trunk.reach(), trunk.reach(), [](u32, T) {});
}

template <class T, template <class> class Place>
__device__ __forceinline__ void spread_tile(const Place<T>& place, u32 pass, bool average) {
  const View<T> tile = place.tile(pass);
  T* published = place.published() + tile.part.exchange_at;
  spread(tile, probabilities(tile, average), place.trunk(pass).reach(), place.own_reach(tile), [&](u32 slot, T reach) {
    if (Place<T>::RESIDENT) published[slot] = reach;
  });
}

template <class T, template <class> class Place>
__device__ __forceinline__ void evaluate_tile(const Place<T>& place, u32 pass) {
  const View<T> tile = place.tile(pass), trunk = place.trunk(pass);
  T* stubs = place.buffers.stubs + trunk.part.exchange_at;
  multiply(tile, place.published(), place.buffers.setup.players - 1);
  sum_best_responses(tile, place.own_reach(tile));
  send(tile, tile.decision_values(), stubs);
  send(tile, tile.decision_shares(), stubs + trunk.part.decisions);
}

// Finishes an evaluation, in one block: writes the value and best-response value of the pass's players.
template <class T, template <class> class Place>
__device__ __forceinline__ void evaluate_trunk(const Place<T>& place, u32 pass) {
  const View<T> trunk = place.trunk(pass);
  const T *stubs = place.buffers.stubs + trunk.part.exchange_at, *shares = stubs + trunk.part.decisions;
  each(0, trunk.part.decisions, [&](u32 decision) { trunk.decision_shares()[decision] = shares[decision]; });
  receive(trunk, stubs);
  sum_best_responses(trunk, trunk.reach());
  double* roots = place.buffers.roots + 2 * pass * trunk.part.roots;
  each(0, trunk.part.roots, [&](u32 root) {
    roots[2 * root] = with_children(trunk, root, T(0), trunk.decision_shares());
    roots[2 * root + 1] = with_children(trunk, root, T(0), trunk.decision_values());
  });
  __syncthreads();
}
