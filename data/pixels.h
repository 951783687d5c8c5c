#ifndef FRCNN_DATA_PIXELS_H_
#define FRCNN_DATA_PIXELS_H_

#include <cstdint>
#include <vector>

namespace frcnn {

// A decoded picture: height x width x (red, green, blue), with no row padding.
struct Pixels {
  int width = 0;
  int height = 0;
  std::vector<uint8_t> rgb;
};

}  // namespace frcnn

#endif  // FRCNN_DATA_PIXELS_H_
