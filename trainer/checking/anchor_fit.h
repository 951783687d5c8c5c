// How large the objects are to the network, and how well its anchors fit them.

#ifndef FRCNN_TRAINER_CHECKING_ANCHOR_FIT_H_
#define FRCNN_TRAINER_CHECKING_ANCHOR_FIT_H_

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "frcnn/anchors/anchor_grid.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/data/transform.h"
#include "frcnn/models/model.pb.h"

namespace frcnn {

// An object is covered if some anchor overlaps it by this IoU.
inline constexpr double kCoveredIou = 0.5;

struct ObjectSizes {
  int64_t objects = 0;
  // Square roots of areas after resizing: the least, the 10th percentile, the
  // median, the 90th and the greatest.
  std::array<double, 5> sides = {};
  // The share that is covered, and the mean of each one's best IoU.
  double covered = 0;
  double mean_iou = 0;
};

struct AnchorFit {
  int short_side = 0;
  // Without an RPN, only the sides mean anything.
  bool has_anchors = false;
  ObjectSizes all;
  // Of the classes that have objects.
  std::map<std::string, ObjectSizes> classes;
  // The objects that no anchor fits, with the remedy.
  Findings findings;
};

// The RPN's anchors for a batch of size `padded`, from a body with these
// strides.
absl::StatusOr<AnchorGrid> AnchorsFor(const ModelConfig& config,
                                      std::span<const int> strides,
                                      ImageSize padded, int frames = 1);

// At the size of evaluation. Ignored regions do not count. No image is opened.
absl::StatusOr<AnchorFit> MeasureAnchorFit(const roidb::Roidb& roidb,
                                           const ModelConfig& config,
                                           std::span<const int> strides);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_CHECKING_ANCHOR_FIT_H_
