// Checked views of box_sets.h, which kernels take by value.

#ifndef FRCNN_OPS_INTERNAL_BOX_VIEW_H_
#define FRCNN_OPS_INTERNAL_BOX_VIEW_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/base/host_device.h"
#include "frcnn/geometry/box.h"
#include "frcnn/geometry/tube.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// A float tensor's elements, four at a time, as Box or Deltas.
template <typename T>
T* Quads(const Tensor& tensor) {
  static_assert(sizeof(T) == 4 * sizeof(float));
  return reinterpret_cast<T*>(tensor.address<float>());
}

// Whether a float that stands for an index is a whole number in [0, limit).
FRCNN_HOST_DEVICE inline bool IsIndex(float index, int64_t limit) {
  return index >= 0 && index < limit && index == static_cast<int64_t>(index);
}

// The whole of image `n`.
FRCNN_HOST_DEVICE inline Box ImageBounds(const int32_t* image_sizes,
                                         int64_t n) {
  return {0, 0, static_cast<float>(image_sizes[2 * n + 1]),
          static_cast<float>(image_sizes[2 * n])};
}

// A set of one image stands for that of any image.
struct BoxView {
  const Box* boxes;
  const int32_t* counts;
  int64_t images;
  int64_t capacity;
  int frames;
  bool has_frame_axis;

  FRCNN_HOST_DEVICE int64_t Count(int64_t n) const {
    if (counts == nullptr) return capacity;
    // A device cannot refuse a wrong count, but need not overrun.
    const int32_t count = counts[images == 1 ? 0 : n];
    return count < 0 ? 0 : count < capacity ? count : capacity;
  }
  FRCNN_HOST_DEVICE Tube At(int64_t n, int64_t i) const {
    return {boxes + ((images == 1 ? 0 : n) * capacity + i) * frames, frames};
  }

  // [n, rows, (T)] and [n, rows, (T,) 4].
  Shape FrameShape(int64_t n, int64_t rows) const;
  Shape BoxShape(int64_t n, int64_t rows) const;
};

struct ObjectView : BoxView {
  const int32_t* labels;
  const uint8_t* ignored;
  const float* visibility;

  FRCNN_HOST_DEVICE int32_t Label(int64_t n, int64_t i) const {
    return labels == nullptr ? 1 : labels[n * capacity + i];
  }
  FRCNN_HOST_DEVICE bool Ignored(int64_t n, int64_t i) const {
    return ignored != nullptr && ignored[n * capacity + i] != 0;
  }
  FRCNN_HOST_DEVICE float Visibility(int64_t n, int64_t i, int frame) const {
    return visibility == nullptr
               ? 1
               : visibility[(n * capacity + i) * frames + frame];
  }
};

// These check shapes, devices and, on the host, counts. Errors call the
// argument `name`.
absl::StatusOr<BoxView> ViewBoxes(const BoxSets& sets, std::string_view name);
absl::StatusOr<ObjectView> ViewObjects(const Objects& objects);
// Candidates have the objects' frames, and either their images or just one.
absl::StatusOr<BoxView> ViewCandidates(const BoxSets& candidates,
                                       const ObjectView& objects);

// An error unless all of `indices`, which are int32, are in [-1, limit). Those
// on a device pass unread.
absl::Status RequireIndices(const Tensor& indices, std::string_view name,
                            int64_t limit);

}  // namespace frcnn

#endif  // FRCNN_OPS_INTERNAL_BOX_VIEW_H_
