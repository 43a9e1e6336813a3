// CFR on one street, as `learner.rs` states it. Combos meet only in the ranges of a leaf and at the street's ends, so
// elsewhere a thread takes one combo through all nodes. `layout.rs` has the host's side of every struct.

using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

constexpr u32 CARDS = 52;
constexpr u32 COMBOS = 1326;
constexpr u32 THREADS = 128;

// These three are in `leaves.rs` too.
constexpr double LEAST_MASS = 1e-7;
constexpr double ADDED_WEIGHT = 1e-9;
constexpr double LARGEST_VALUE = 1e30;

enum Kind : u32 { DECISION, FOLD, SHOWDOWN, LEAF };

// The arrays of the state. Each has a row for each node, and an action's numbers are in its child's row.
enum Array : u32 {
  // What a lock gives the action, or a negative number.
  HELD = 0,
  REGRETS = 1,
  PREDICTIONS = 2,
  // These are two each, by player.
  REACH = 3,
  VALUES = 5,
  MEAN_REACH = 7,
  MEAN_VALUES = 9,
  // By player, the values under the average strategy and then under a best response.
  EVALUATED = 11,
};

struct Payoffs {
  double win, tie, lose;
};

struct Node {
  Kind kind;
  u32 player;
  // The first node that is not under it.
  u32 end;
  u32 first_leaf;
  // A leaf's are the cost of coming there.
  Payoffs payoffs[2];
};
static_assert(sizeof(Node) == 64);

struct Leaf {
  u64 board;
  u64 node;
};
static_assert(sizeof(Leaf) == 16);

// On how many run-outs one combo beats another, and loses to it.
struct alignas(4) Matchup {
  u16 wins, losses;
};

struct Factors {
  double uniform_share, mean_share;
  double before, positive, negative, play, prediction;
  double damping, boost, lookahead;
};
static_assert(sizeof(Factors) == 80);

struct Sizes {
  u64 board;
  u32 nodes, deals;
  // The probability of a leaf's card, and of a run-out.
  double deal_chance, runout_chance;
};
static_assert(sizeof(Sizes) == 32);

enum Float : u32 { F16, BF16, F32, F64 };

struct Tensor {
  long long strides[3];
  Float type;
  u32 unused;
};
static_assert(sizeof(Tensor) == 32);

struct Cards {
  u32 high, low;

  __device__ explicit Cards(u32 combo) {
    high = u32((1.0f + sqrtf(1.0f + 8.0f * combo)) / 2.0f);
    low = combo - high * (high - 1) / 2;
  }

  __device__ bool meet(u64 board) const { return (board >> high | board >> low) & 1; }
};

// One combo's entries of the state.
struct Column {
  double* first;
  u32 nodes;

  __device__ double& operator()(u32 array, u32 node) const { return first[(u64(array) * nodes + node) * COMBOS]; }
};

#define FOR_EACH_CHILD(child, node) for (u32 child = (node) + 1; child < nodes[node].end; child = nodes[child].end)
#define FOR_EACH_COMBO(combo) for (u32 combo = threadIdx.x; combo < COMBOS; combo += THREADS)

// A strategy in proportion to the positive parts of an array, or the one to which a lock holds the combo.
struct Matching {
  Column at;
  u32 array;
  bool is_held;
  double total = 0.0, even;

  __device__ Matching(const Node* nodes, u32 node, Column at, u32 array)
      : at(at), array(array), is_held(at(HELD, node + 1) >= 0.0) {
    u32 actions = 0;
    FOR_EACH_CHILD(child, node) {
      total += fmax(at(array, child), 0.0);
      ++actions;
    }
    even = 1.0 / actions;
  }

  __device__ double operator()(u32 child) const {
    if (is_held) return at(HELD, child);
    return total > 0.0 ? fmax(at(array, child), 0.0) / total : even;
  }
};

// Every thread of the block calls this, and gets the sum of all parts.
__device__ double block_sum(double part) {
  __shared__ double parts[THREADS];
  __syncthreads();
  parts[threadIdx.x] = part;
  for (u32 half = THREADS / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
  }
  __syncthreads();
  return parts[0];
}

// A player's range in shared memory. Every thread of the block calls each function that changes it.
struct Range {
  double weights[COMBOS];
  double by_card[CARDS];

  __device__ void load(const double* root_weights, const double* reach, u64 board) {
    FOR_EACH_COMBO(combo) weights[combo] = Cards(combo).meet(board) ? 0.0 : root_weights[combo] * reach[combo];
  }

  __device__ double sum() const {
    double part = 0.0;
    FOR_EACH_COMBO(combo) part += weights[combo];
    return block_sum(part);
  }

  // Returns the sum. Weights that are all 0 stay so.
  __device__ double divide_by_sum() {
    const double total = sum();
    if (total > 0.0) FOR_EACH_COMBO(combo) weights[combo] /= total;
    return total;
  }

  // Readies `compatible`, and returns the sum.
  __device__ double sum_by_card() {
    __syncthreads();
    if (const u32 card = threadIdx.x; card < CARDS) {
      double total = 0.0;
      for (u32 low = 0; low < card; ++low) total += weights[card * (card - 1) / 2 + low];
      for (u32 high = card + 1; high < CARDS; ++high) total += weights[high * (high - 1) / 2 + card];
      by_card[card] = total;
    }
    return sum();
  }

  // The weight of the combos that share no card with this one.
  __device__ double compatible(double total, u32 combo) const {
    const Cards cards(combo);
    return total - by_card[cards.high] - by_card[cards.low] + weights[combo];
  }
};

// Fills the matchups, by opponent and then by hero. `strengths` is by run-out, and has 0 for a combo that it blocks. The
// grid is over the hero's combos and the opponent's.
extern "C" __global__ void count_matchups(const u32* strengths, u32 runouts, Matchup* matchups) {
  const u32 own = blockIdx.x * THREADS + threadIdx.x, other = blockIdx.y;
  if (own >= COMBOS) return;
  const Cards cards(other);
  Matchup matchup{0, 0};
  if (!Cards(own).meet(1ull << cards.high | 1ull << cards.low)) {
    for (const u32* row = strengths; row < strengths + runouts * COMBOS; row += COMBOS) {
      matchup.wins += row[other] != 0 && row[own] > row[other];
      matchup.losses += row[own] != 0 && row[own] < row[other];
    }
  }
  matchups[other * COMBOS + own] = matchup;
}

// Finds the reach of the current strategy at every node. The grid is over combos and players.
extern "C" __global__ void descend(const Node* nodes, const Factors* factors, double* state, Sizes sizes) {
  const u32 combo = blockIdx.x * THREADS + threadIdx.x, player = blockIdx.y;
  if (combo >= COMBOS) return;
  const Column at{state + combo, sizes.nodes};
  at(REACH + player, 0) = 1.0;
  for (u32 node = 0; node < sizes.nodes; ++node) {
    if (nodes[node].kind != DECISION) continue;
    const double reach = at(REACH + player, node);
    if (nodes[node].player != player) {
      FOR_EACH_CHILD(child, node) at(REACH + player, child) = reach;
      continue;
    }
    const Matching strategy(nodes, node, at, PREDICTIONS);
    const double uniform_share = strategy.is_held ? 0.0 : factors->uniform_share;
    FOR_EACH_CHILD(child, node) {
      const double share = strategy(child);
      at(REACH + player, child) = reach * (share + uniform_share * (strategy.even - share));
    }
  }
}

// Writes the ranges of each leaf, and the sums by which they were divided. A block has a leaf.
extern "C" __global__ void ask(const Leaf* leaves, const double* weights, double* state, double* totals, float* asked,
                               Sizes sizes) {
  __shared__ Range ranges[2];
  const Leaf leaf = leaves[blockIdx.x];
  const Column rows{state, sizes.nodes};
  for (u32 player = 0; player < 2; ++player) {
    ranges[player].load(weights + player * COMBOS, &rows(REACH + player, leaf.node), leaf.board);
    const double total = ranges[player].divide_by_sum();
    if (threadIdx.x == 0) totals[2 * blockIdx.x + player] = total;
  }

  const double total = ranges[1].sum_by_card();
  double mass = 0.0;
  FOR_EACH_COMBO(combo) mass += ranges[0].weights[combo] * ranges[1].compatible(total, combo);
  const bool never_meet = block_sum(mass) < LEAST_MASS;

  for (u32 player = 0; player < 2; ++player) {
    Range& range = ranges[player];
    if (never_meet) {
      FOR_EACH_COMBO(combo) range.weights[combo] += Cards(combo).meet(leaf.board) ? 0.0 : ADDED_WEIGHT;
      range.divide_by_sum();
    }
    FOR_EACH_COMBO(combo) asked[(2ull * blockIdx.x + player) * COMBOS + combo] = float(range.weights[combo]);
  }
}

__device__ double element(const void* elements, Float type, long long index) {
  if (type == F64) return static_cast<const double*>(elements)[index];
  if (type == F32) return static_cast<const float*>(elements)[index];
  const u16 bits = static_cast<const u16*>(elements)[index];
  if (type == BF16) return __uint_as_float(u32(bits) << 16);
  float number;
  asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(bits));
  return number;
}

// Copies the leaf function's values, and sets `is_faulty` if one is NaN or too large. The grid is over leaves and players.
extern "C" __global__ void take_answer(const void* elements, Tensor tensor, double* answer, u32* is_faulty) {
  const u32 leaf = blockIdx.x, player = blockIdx.y;
  FOR_EACH_COMBO(combo) {
    const long long index = leaf * tensor.strides[0] + player * tensor.strides[1] + combo * tensor.strides[2];
    const double value = element(elements, tensor.type, index);
    answer[(2ull * leaf + player) * COMBOS + combo] = value;
    if (!(fabs(value) <= LARGEST_VALUE)) atomicOr(is_faulty, 1);
  }
}

// Finds the hero's values wherever the street ends. The grid is over nodes, combos and heroes.
extern "C" __global__ void value_ends(const Node* nodes, const Leaf* leaves, const double* weights, const Matchup* matchups,
                                      const double* totals, const double* answer, double* state, Sizes sizes,
                                      u32 first_hero) {
  __shared__ Range range;
  const u32 node = blockIdx.x, combo = blockIdx.y * THREADS + threadIdx.x;
  const u32 hero = first_hero + blockIdx.z, opponent = 1 - hero;
  const Kind kind = nodes[node].kind;
  if (kind == DECISION) return;
  range.load(weights + opponent * COMBOS, &Column{state, sizes.nodes}(REACH + opponent, node), sizes.board);
  const double total = range.sum_by_card();
  if (combo >= COMBOS) return;

  const Cards cards(combo);
  const Payoffs payoffs = nodes[node].payoffs[hero];
  double value = cards.meet(sizes.board) ? 0.0 : payoffs.tie * range.compatible(total, combo);
  if (kind == SHOWDOWN) {
    double wins = 0.0, losses = 0.0;
#pragma unroll 13
    for (u32 other = 0; other < COMBOS; ++other) {
      const Matchup matchup = matchups[other * COMBOS + combo];
      wins += matchup.wins * range.weights[other];
      losses += matchup.losses * range.weights[other];
    }
    value += sizes.runout_chance * ((payoffs.win - payoffs.tie) * wins + (payoffs.lose - payoffs.tie) * losses);
  }
  if (kind == LEAF) {
    for (u64 leaf = nodes[node].first_leaf; leaf < nodes[node].first_leaf + sizes.deals; ++leaf) {
      const double part = sizes.deal_chance * totals[2 * leaf + opponent] * answer[(2 * leaf + hero) * COMBOS + combo];
      value += cards.meet(leaves[leaf].board) ? 0.0 : part;
    }
  }
  Column{state + combo, sizes.nodes}(VALUES + hero, node) = value;
}

// Updates a decision's regrets from the `values` of its actions, whose `mean` was played. Returns what look-ahead adds.
__device__ double update_regrets(const Node* nodes, u32 node, Column at, u32 values, double mean, const Factors& factors) {
  double stored_sum = 0.0, new_sum = 0.0;
  FOR_EACH_CHILD(child, node) {
    stored_sum += fmax(at(REGRETS, child), 0.0);
    new_sum += fmax(at(values, child) - mean, 0.0);
  }
  const double total = stored_sum + new_sum;
  const double weight = new_sum > 0.0 ? total / (total + factors.damping * new_sum) : 1.0;

  double updated_sum = 0.0, gain = 0.0;
  FOR_EACH_CHILD(child, node) {
    const double regret = at(values, child) - mean;
    const double shaped = weight * (regret + factors.boost * fmax(regret, 0.0));
    double stored = at(REGRETS, child) * factors.before + shaped;
    stored *= stored > 0.0 ? factors.positive : factors.negative;
    at(REGRETS, child) = stored;
    at(PREDICTIONS, child) = stored * factors.play + shaped * factors.prediction;
    updated_sum += fmax(stored, 0.0);
    gain += fmax(stored, 0.0) * regret;
  }
  return updated_sum > 0.0 ? factors.lookahead * gain / updated_sum : 0.0;
}

// Adds a sweep to the means, and updates the hero's regrets. The grid is over combos and heroes.
extern "C" __global__ void ascend(const Node* nodes, const Factors* factors, double* state, Sizes sizes, u32 first_hero) {
  const u32 combo = blockIdx.x * THREADS + threadIdx.x, hero = first_hero + blockIdx.y;
  if (combo >= COMBOS) return;
  const Column at{state + combo, sizes.nodes};
  const Factors now = *factors;
  const auto blend = [&](double& mean, double newest) { mean += now.mean_share * (newest - mean); };
  for (u32 node = sizes.nodes; node-- > 0;) {
    blend(at(MEAN_REACH + 1 - hero, node), at(REACH + 1 - hero, node));
    if (nodes[node].kind != DECISION) {
      blend(at(MEAN_VALUES + hero, node), at(VALUES + hero, node));
      continue;
    }
    double value = 0.0;
    if (nodes[node].player == hero) {
      const Matching strategy(nodes, node, at, PREDICTIONS);
      FOR_EACH_CHILD(child, node) value += strategy(child) * at(VALUES + hero, child);
      if (!strategy.is_held) value += update_regrets(nodes, node, at, VALUES + hero, value, now);
    } else {
      FOR_EACH_CHILD(child, node) value += at(VALUES + hero, child);
    }
    at(VALUES + hero, node) = value;
  }
}

// Backs the mean values up, and leaves those of the root in `roots`. The grid is over combos, then the average strategy and
// a best response, and then heroes.
extern "C" __global__ void evaluate(const Node* nodes, double* state, double* roots, Sizes sizes) {
  const u32 combo = blockIdx.x * THREADS + threadIdx.x, responds = blockIdx.y, hero = blockIdx.z;
  if (combo >= COMBOS) return;
  const Column at{state + combo, sizes.nodes};
  const u32 values = EVALUATED + 2 * hero + responds;
  for (u32 node = sizes.nodes; node-- > 0;) {
    double value = 0.0;
    if (nodes[node].kind != DECISION) {
      value = at(MEAN_VALUES + hero, node);
    } else if (nodes[node].player != hero) {
      FOR_EACH_CHILD(child, node) value += at(values, child);
    } else if (const Matching strategy(nodes, node, at, MEAN_REACH + hero); strategy.is_held || !responds) {
      FOR_EACH_CHILD(child, node) value += strategy(child) * at(values, child);
    } else {
      value = at(values, node + 1);
      FOR_EACH_CHILD(child, node) value = fmax(value, at(values, child));
    }
    at(values, node) = value;
  }
  roots[(2 * hero + responds) * COMBOS + combo] = at(values, 0);
}
