using Real = double;
#include "dense.cuh"
