// Adds up the values of each run of equal keys: within a warp by shuffles, and across warps by atomics.
#include "portable.h"

KERNEL run_sums(const int *keys, const int *values, int *sums) {
  int lane = threadIdx.x % 32, key = keys[thread_index()], sum = values[thread_index()];
  for (int step = 1; step < 32; step *= 2) {
    int other = __shfl_up_sync(ALL_LANES, sum, step), other_key = __shfl_up_sync(ALL_LANES, key, step);
    if (lane >= step && other_key == key) sum += other;
  }
  int next_key = __shfl_down_sync(ALL_LANES, key, 1);
  if (lane == 31 || next_key != key) atomicAdd(&sums[key], sum);
}
