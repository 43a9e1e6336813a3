// The interpreter: a block runs one piece's program on one board.
#pragma once

#include "decisions.cuh"
#include "probes.cuh"

// What every kernel is given.
struct Memory {
  Cells* __restrict__ cells;
  Quad* __restrict__ exchange;
  const Board* __restrict__ boards;
  const uint4* __restrict__ tables;
  const Factors* __restrict__ factors;
  u32* cursor;
};

// Works out a block's context.
INLINE void set_context(Context& context, const Memory& memory, const Stage& stage, const Board& board, u32 board_index) {
  const Factors own = memory.factors[*memory.cursor], sums = memory.factors[*memory.cursor + stage.sums_ahead];
  constexpr Real SCALE = Stored::SUMS_SCALE;
  // Reach starts at 1 here, and the sums are kept at `ROOT_REACH` times that.
  constexpr Real ROOT_REACH = 32768;
  context.sums = {sums.older_weight * SCALE, sums.new_weight * (ROOT_REACH * SCALE), sums.extra_reach * SCALE, u32(sums.dither)};
  context.regrets = {own.negative, own.positive - own.negative, own.boost, u32(own.dither),
                     own.damping,  1 + own.damping, own.positive > 0 ? own.lookahead : 0};
  context.before = own.before;
  context.play = own.play;
  context.prediction = own.prediction;
  context.uniform_share = stage.channels > 1 ? 0 : own.uniform_share;

  Cells* heros = memory.cells + board.sides[stage.hero].state_at;
  Cells* opponents = memory.cells + board.sides[1 - stage.hero].state_at;
  context.opponent = {opponents + stage.opponent_plays_at, stage.sums_at > 0 ? opponents + stage.sums_at : nullptr};
  context.hero = {heros + stage.hero_plays_at, heros};
  const auto rows = [&](u64 at, u32 board, u32 rows_per_board) { return memory.exchange + at + u64(board) * rows_per_board * stage.stride; };
  context.above = rows(stage.above_at, board.parent, stage.ports_above);
  context.below = rows(stage.below_at, board_index, stage.ports * stage.channels);
  context.out = rows(stage.out_at, board_index, stage.out_rows);
}

// Starts bringing some rows to the second-level cache. Each thread takes every so many lines.
INLINE void prefetch(Array array, StateRows rows) {
  constexpr u32 LINE = 128 / sizeof(Cells);
  const u32 end = (rows.first + rows.count) * array.quads;
#pragma unroll 1
  for (u32 quad = rows.first * array.quads + threadIdx.x * LINE; quad < end; quad += blockDim.x * LINE) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(array.first + quad));
  }
}

// All threads of a block call it. Each has several loads under way at once.
INLINE void copy(uint4* to, const uint4* from, u32 size) {
  constexpr u32 AT_ONCE = 6;
#pragma unroll 1
  for (u32 first = threadIdx.x; first < size; first += AT_ONCE * blockDim.x) {
    uint4 loaded[AT_ONCE] = {};
    EACH(i, AT_ONCE) if (first + i * blockDim.x < size) loaded[i] = from[first + i * blockDim.x];
    EACH(i, AT_ONCE) if (first + i * blockDim.x < size) to[first + i * blockDim.x] = loaded[i];
  }
}

// `SHORT` says whether it has the short forms of the steps.
template <bool EVALUATES, bool SHORT>
struct Interpreter {
  static constexpr u32 CHANNELS = EVALUATES ? 2 : 1;

  const Stage& stage;
  const uint4* tables;
  u8* scratch;
  Rows rows;
  u32 opponent_quads, hero_quads;
  Prober prober;
  bool is_usual;

  // Loads what the block keeps of its board. All threads call it.
  INLINE Interpreter(const Memory& memory, const Stage& stage, u8* scratch, u32 board_index, Program program)
      : stage(stage), tables(memory.tables), scratch(scratch), rows{scratch + threadIdx.x * sizeof(Quad)} {
    const Board& board = memory.boards[stage.first_board + board_index];
    const Side own = board.sides[stage.hero], other = board.sides[1 - stage.hero];
    opponent_quads = other.quads;
    hero_quads = own.quads;
    prober.hands = own.hands;
    if (has_heroes() && stage.walk_at > 0) prober.lookups.load(reinterpret_cast<const uint2*>(tables + own.lookups_at), own.quads);
    if (has_opponents()) {
      const Places places = reinterpret_cast<const Places*>(tables + other.places_at)[threadIdx.x];
      above() = places.above;
      rows[stage.weights_row] = gather(memory.exchange + stage.weights_at, places.weight);
    }
    if (stage.walk_at > 0) copy(reinterpret_cast<uint4*>(scratch + stage.walk_at), tables + own.walk_at, own.walk_size);
    copy(reinterpret_cast<uint4*>(scratch + stage.batches_at[0]), tables + program.at, program.first_size);
    if (threadIdx.x == 0) {
      set_context(*reinterpret_cast<Context*>(scratch), memory, stage, board, board_index);
      rows[stage.probes_at - sizeof(Quad)] = splat(0);
      if (stage.advances) ++*memory.cursor;
    }
    __syncthreads();
    is_usual = SHORT && context().uniform_share == 0 && (EVALUATES || (context().before == 1 && !hero().predicts()));
  }

  INLINE const Context& context() const { return *reinterpret_cast<const Context*>(scratch); }
  INLINE bool has_opponents() const { return threadIdx.x < opponent_quads; }
  INLINE bool has_heroes() const { return threadIdx.x < hero_quads; }

  // Where the calling thread's hands are among those of the parent board.
  INLINE uint2& above() const { return reinterpret_cast<uint2*>(scratch + stage.weights_row + stage.probe_stride)[threadIdx.x]; }

  INLINE Opponent opponent() const {
    const Arrays arrays = context().opponent;
    return {{arrays.plays, opponent_quads}, {EVALUATES ? nullptr : arrays.updated, opponent_quads}};
  }

  INLINE Hero hero() const {
    const Arrays arrays = context().hero;
    return {{arrays.plays, hero_quads}, {arrays.updated, hero_quads}};
  }

  // Returns a row of the exchange, counted from one of the context's.
  template <class Pointer>
  INLINE Pointer exchange_row(Pointer first, u32 row) const {
    __builtin_assume(__isGlobal(first));
    return first + row * stage.stride;
  }

  // Returns a part of a batch in the scratch.
  template <class T>
  INLINE const T& part(u32 at) const { return *reinterpret_cast<const T*>(scratch + at); }

  INLINE void prefetch_opponent(StateRows rows) const {
    prefetch(opponent().plays, rows);
    if (opponent().updates_sums()) prefetch(opponent().sums, rows);
  }

  // Runs the program, whose first batch is in the scratch. Each batch brings in the next while it walks.
  INLINE void run(Program program) const {
    prefetch_opponent(program.opponent_rows);
    u32 next_at = program.at + program.first_size;
    for (u32 turn = 0;; turn ^= 1) {
      const Batch& batch = part<Batch>(stage.batches_at[turn]);
      u32 at = stage.batches_at[turn] + sizeof(Batch);
      prefetch(hero().plays, batch.hero_rows);
      prefetch_opponent(batch.opponent_rows);

      const u32 probes_at = at + batch.descents_size * sizeof(uint4);
      while (has_opponents() && at != probes_at) at += descend(at) * sizeof(uint4);
      at = probes_at;
      if (batch.has_probes) {
        prober.spread(part<Probes>(at), has_opponents(), stage, rows);
        const u32 size = batch.next_size;
        uint4* next = reinterpret_cast<uint4*>(scratch + stage.batches_at[turn ^ 1]);
        const uint4 words = threadIdx.x < size ? tables[next_at + threadIdx.x] : uint4{};
        prober.walk(scratch, stage);
        if (threadIdx.x < size) next[threadIdx.x] = words;
#pragma unroll 1
        for (u32 index = blockDim.x + threadIdx.x; index < size; index += blockDim.x) next[index] = tables[next_at + index];
        next_at += size;
        prober.finish(part<Probes>(at), has_heroes(), scratch, stage, rows);
        at += sizeof(Probes);
      }
      const u32 end = at + batch.ascents_size * sizeof(uint4);
      while (has_heroes() && at != end) at += ascend(at) * sizeof(uint4);
      if (batch.next_size == 0) return;
    }
  }

  // Does one descent, and returns its size.
  INLINE u32 descend(u32 at) const {
    const Step step = part<Step>(at);
    const uint4 row_table = part<uint4>(at + sizeof(Step));
    if (step.code == IMPORT) {
      rows[step.to] = gather(exchange_row(context().above, step.index), above());
      return 1;
    }
    if (step.code == EXPORT) {
      const Quad reach = rows[step.from];
      Real* out = exchange_row(context().out, step.index)->at;
      EACH(i, 4) out[threadIdx.x + i * opponent_quads] = reach.at[i];
      return 1;
    }
    if (is_usual && step.code == code_of(SPLIT, 2)) {
      split_short<2>(step, row_table, opponent(), context(), rows);
    } else if (is_usual && step.code == code_of(SPLIT, 3)) {
      split_short<3>(step, row_table, opponent(), context(), rows);
    } else if (is_usual && step.code == code_of(SPLIT, 4)) {
      split_short<4>(step, row_table, opponent(), context(), rows);
    } else {
      split(step, &part<u32>(at + sizeof(Step)), opponent(), context(), rows);
    }
    return 1 + (step.actions() + 3) / 4;
  }

  // Does one ascent, and returns its size.
  INLINE u32 ascend(u32 at) const {
    const Step step = part<Step>(at);
    const Value* values = &part<Value>(at + sizeof(Step));
    if (step.kind() < DECIDE) {
      EACH(channel, CHANNELS) move_values(step, values, channel);
    } else if (is_usual && step.code == code_of(DECIDE, 2)) {
      decide_short<2>(step, values);
    } else if (is_usual && step.code == code_of(DECIDE, 3)) {
      decide_short<3>(step, values);
    } else if (is_usual && (EVALUATES || sizeof(Cell) == 2) && step.code == code_of(DECIDE, 4)) {
      decide_short<4>(step, values);
    } else if (EVALUATES) {
      evaluate<0>(step, values, hero(), rows, stage.channel_stride);
    } else {
      rows.put(step.to, update(step, values, hero(), context(), rows));
    }
    return 1 + step.actions();
  }

  template <u32 K>
  INLINE void decide_short(Step step, const Value* values) const {
    if (EVALUATES) {
      evaluate<K>(step, values, hero(), rows, stage.channel_stride);
    } else {
      rows.put(step.to, update_short<K>(step, values, hero(), context(), rows));
    }
  }

  INLINE void move_values(Step step, const Value* values, u32 channel) const {
    const u32 offset = channel * stage.channel_stride, row = step.index * CHANNELS + channel;
    if (step.kind() == SEND) {
      const Value value = values[0];
      exchange_row(context().out, row)[threadIdx.x] = with_below(own_part(value, total_of(step, rows), rows), value, rows, offset);
    } else if (step.kind() == FETCH) {
      rows.put(step.to + offset, exchange_row(context().below, row)[threadIdx.x]);
    } else {
      rows.put(step.to + offset, rows[step.from]);
    }
  }
};
