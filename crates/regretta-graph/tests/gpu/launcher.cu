// A kernel that launches a graph.
#include "regretta_graph.cuh"

// Counts a launch that is accepted. Runs as one thread.
extern "C" __global__ void launch(regretta_graph::DeviceGraph graph, unsigned at_tail, unsigned* launches) {
  *launches += at_tail ? graph.launch_at_tail() : graph.launch();
}
