// The detections that one region puts forward, before suppression.

#ifndef FRCNN_OPS_KERNELS_DETECTIONS_H_
#define FRCNN_OPS_KERNELS_DETECTIONS_H_

#include <cmath>
#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/geometry/box.h"
#include "frcnn/geometry/box_coder.h"
#include "frcnn/ops/detections.h"
#include "frcnn/ops/internal/box_view.h"

namespace frcnn {

// An item is a region.
struct CandidateDetectionsKernel {
  static constexpr int64_t kGrain = 64;
  BoxView rois;
  SelectDetectionsOptions options;
  const float* logits;
  const Deltas* deltas;
  const int32_t* image_sizes;
  int64_t classes;

  // The outputs have `slots` rows for each region. An unused one gets the label
  // -1, and nothing else.
  int64_t slots;
  Box* boxes;
  float* scores;
  int32_t* labels;

  FRCNN_HOST_DEVICE void operator()(int64_t row) const {
    const int64_t n = row / rois.capacity;
    const int64_t i = row % rois.capacity;
    int64_t slot = row * slots;
    const int64_t end = slot + slots;
    if (i < rois.Count(n)) {
      const float* logit = logits + row * classes;
      float highest = logit[0];
      for (int64_t k = 1; k < classes; ++k)
        highest = Greater(highest, logit[k]);
      float sum = 0;
      for (int64_t k = 0; k < classes; ++k) sum += std::exp(logit[k] - highest);
      // Spares most classes a second exponential; the margin covers rounding.
      const float hopeless = std::log(options.min_score * sum) - 1e-3f;

      for (int32_t k = 1; k < classes && slot < end; ++k) {
        if (logit[k] - highest < hopeless) continue;
        const float score = std::exp(logit[k] - highest) / sum;
        if (!(score > options.min_score)) continue;
        for (int t = 0; t < rois.frames; ++t) {
          const Box box = options.coder.Decode(
              deltas[(row * classes + k) * rois.frames + t], rois.At(n, i)[t]);
          boxes[slot * rois.frames + t] =
              Clip(box, ImageBounds(image_sizes, n));
        }
        scores[slot] = score;
        labels[slot++] = k;
      }
    }
    while (slot < end) labels[slot++] = -1;
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_DETECTIONS_H_
