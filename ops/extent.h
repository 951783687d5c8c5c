// The frames, rows and columns of channels-last tensors.

#ifndef FRCNN_OPS_EXTENT_H_
#define FRCNN_OPS_EXTENT_H_

#include <cstdint>
#include <string_view>

#include "frcnn/base/status.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct Extent {
  int64_t t = 1;
  int64_t h = 1;
  int64_t w = 1;

  int64_t size() const { return t * h * w; }
  bool operator==(const Extent&) const = default;
};

// A shape read as N x T x H x W x C. Images, [N, H, W, C], have one frame, and
// vectors, [N, C], one position.
struct Volume {
  int64_t count = 0;
  Extent extent;
  int64_t channels = 0;

  int64_t positions() const { return count * extent.size(); }

  // The index of a position; its first channel is at `channels` times this.
  int64_t Position(int64_t n, int64_t t, int64_t y, int64_t x) const {
    return ((n * extent.t + t) * extent.h + y) * extent.w + x;
  }

  Shape ToShape(int rank) const {
    if (rank == 2) return {count, channels};
    if (rank == 4) return {count, extent.h, extent.w, channels};
    return {count, extent.t, extent.h, extent.w, channels};
  }
};

inline absl::StatusOr<Volume> VolumeOf(const Shape& s, std::string_view name) {
  if (s.size() == 2) return Volume{s[0], {}, s[1]};
  if (s.size() == 4) return Volume{s[0], {1, s[1], s[2]}, s[3]};
  FRCNN_REQUIRE(s.size() == 5, name, " must have 2, 4 or 5 axes, not ",
                ToString(s));
  return Volume{s[0], {s[1], s[2], s[3]}, s[4]};
}

inline absl::StatusOr<Volume> VolumeOf(const Tensor& tensor,
                                       std::string_view name) {
  FRCNN_RETURN_IF_ERROR(RequireActivations(tensor, name, tensor.shape()));
  return VolumeOf(tensor.shape(), name);
}

}  // namespace frcnn

#endif  // FRCNN_OPS_EXTENT_H_
