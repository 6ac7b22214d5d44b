// Enlarges an RGB image, with bilinear weights in fixed point.
#include "portable.h"

KERNEL resize(const unsigned char *in, unsigned char *out, int in_width, int width, int step) {
  int i = thread_index(), x = i % width * step, y = i / width * step;
  const unsigned char *top = in + 3 * ((y >> 8) * in_width + (x >> 8)), *bottom = top + 3 * in_width;
  int right = x & 255, down = y & 255;
  for (int channel = 0; channel < 3; channel++) {
    int upper = top[channel] * (256 - right) + top[channel + 3] * right;
    int lower = bottom[channel] * (256 - right) + bottom[channel + 3] * right;
    out[3 * i + channel] = (upper * (256 - down) + lower * down) >> 16;
  }
}
