// One kernel for each step, on parts in device memory. A tile's kernels have one block for each tile of the
// pass, and the others have one block. Whoever includes this defines `Real`.
#pragma once

#include "steps.cuh"

constexpr u32 MAX_THREADS = 512;

#define STEP extern "C" __global__ void __launch_bounds__(MAX_THREADS, 1)

STEP update_tiles(PARAMETERS) {
  const Buffers<Real> buffers{ARGUMENTS};
  value_tile(Streamed<Real>{buffers}, setup.pass);
  update_tile(Streamed<Real>{buffers}, setup.pass, discounts[control->cursor + setup.ahead]);
}

STEP update_and_spread_trunk(PARAMETERS) {
  const Buffers<Real> buffers{ARGUMENTS};
  update_trunk(Streamed<Real>{buffers}, setup.pass, discounts[control->cursor + setup.ahead]);
  spread_trunk(Streamed<Real>{buffers}, setup.pass, false);
}

STEP spread_one_trunk(PARAMETERS) {
  const Buffers<Real> buffers{ARGUMENTS};
  spread_trunk(Streamed<Real>{buffers}, setup.pass, setup.average);
}

STEP spread_tiles(PARAMETERS) {
  const Buffers<Real> buffers{ARGUMENTS};
  spread_tile(Streamed<Real>{buffers}, setup.pass, setup.average);
}

STEP evaluate_tiles(PARAMETERS) {
  const Buffers<Real> buffers{ARGUMENTS};
  evaluate_tile(Streamed<Real>{buffers}, setup.pass);
}

STEP evaluate_one_trunk(PARAMETERS) {
  const Buffers<Real> buffers{ARGUMENTS};
  evaluate_trunk(Streamed<Real>{buffers}, setup.pass);
}

// Moves the cursor past the iterations of a graph.
STEP advance(PARAMETERS) {
  if (threadIdx.x == 0) control->cursor += setup.ahead;
}
