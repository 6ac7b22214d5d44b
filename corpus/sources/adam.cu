// One step of the Adam optimiser.
#include "portable.h"

KERNEL adam(float *weights, const float *gradients, float *means, float *squares, float rate, int count) {
  for (int i = thread_index(); i < count; i += thread_count()) {
    float gradient = gradients[i];
    float mean = means[i] = 0.9f * means[i] + 0.1f * gradient;
    float square = squares[i] = 0.999f * squares[i] + 0.001f * gradient * gradient;
    weights[i] -= rate * mean / (sqrtf(square) + 1e-8f);
  }
}
