// The energy in f64 of the springs from each point to all the anchors, and the pull along x.
#include "portable.h"

KERNEL springs(const double *points, const double *anchors, double *energies, double *pulls, int count) {
  int i = thread_index();
  double x = points[2 * i], y = points[2 * i + 1], energy = 0, pull = 0;
  for (int j = 0; j < count; j++) {
    double dx = anchors[2 * j] - x, dy = anchors[2 * j + 1] - y;
    double length = sqrt(dx * dx + dy * dy), stretch = length - 1;
    energy += stretch * stretch;
    pull += stretch * dx / length;
  }
  energies[i] = energy, pulls[i] = pull;
}
