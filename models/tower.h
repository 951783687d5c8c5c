// What the mask and keypoint heads share: RoIAlign, then 3x3 convolutions, on
// the regions that are used.

#ifndef FRCNN_MODELS_TOWER_H_
#define FRCNN_MODELS_TOWER_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "frcnn/models/body.h"
#include "frcnn/models/conv_layer.h"
#include "frcnn/models/pooler.h"
#include "frcnn/ops/detections.h"
#include "frcnn/ops/used_rows.h"

namespace frcnn {

// What a head is built on.
struct HeadContext {
  std::vector<Level> levels;
  // Without the background.
  int classes = 0;
  // The frames that a 3x3 convolution spans.
  int taps = 1;
  // The most regions of an image that are sampled as foreground.
  int64_t foreground = 0;
};

struct TowerSpec {
  // The head's, for errors.
  std::string name;
  int pool_size = 0;
  bool aligned = false;
  int layers = 0;
  int64_t channels = 0;
};

class Tower {
 public:
  // `layer_name(i)` names layer i, from 0.
  static absl::StatusOr<Tower> Build(
      const TowerSpec& spec, const HeadContext& context,
      absl::FunctionRef<std::string(int)> layer_name, Parameters& parameters);

  // [U * T, P, P, channels]: each frame of each of the `rows` of `rois`.
  absl::StatusOr<Variable> Forward(std::span<const Variable> features,
                                   const BoxSets& rois, const UsedRows& rows,
                                   Tape* tape) const;

 private:
  explicit Tower(Pooler pooler) : pooler_(std::move(pooler)) {}

  Pooler pooler_;
  std::vector<ConvLayer> layers_;
};

// From [N, R, ...] to [U, ...]: the `rows` of a tensor like the regions' boxes.
absl::StatusOr<Tensor> PackPerRegion(const Tensor& tensor,
                                     const UsedRows& rows);

// From U rows in any shape to [N, R, (T,) last...], where `boxes` is
// [N, R or more, (T,) 4]. Unused rows are 0.
absl::StatusOr<Tensor> UnpackPerFrame(const Tensor& packed,
                                      const UsedRows& rows, const Tensor& boxes,
                                      const Shape& last);

// What `predict(found)` gives, [N, R, ...], from boxes, labels and counts. The
// host takes a crowded image's detections a few hundred at a time, which bounds
// the memory that they need.
absl::StatusOr<Tensor> PredictInChunks(
    const DetectionSets& found,
    absl::FunctionRef<absl::StatusOr<Tensor>(const DetectionSets&)> predict);

}  // namespace frcnn

#endif  // FRCNN_MODELS_TOWER_H_
