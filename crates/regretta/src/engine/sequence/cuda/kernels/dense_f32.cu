using Real = float;
#include "dense.cuh"
