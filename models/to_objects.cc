#include "frcnn/models/to_objects.h"

#include <cmath>

#include "frcnn/base/parallel.h"
#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/models/labels.h"
#include "frcnn/models/paste_mask.h"

namespace frcnn {
namespace {

constexpr float kVisible = 2;

// Predictions on the host.
class Reader {
 public:
  Reader(const Predictions& predictions, const ModelConfig& config)
      : predictions_(predictions),
        found_(predictions.detections),
        aligned_(config.mask_head().aligned()),
        layout_(LayoutOf(config.keypoint_head())) {}

  absl::Status Check(int64_t images) const {
    Shape shape = {images, kAnyLength, 4};
    if (has_tubes()) shape.insert(shape.begin() + 2, kAnyLength);
    FRCNN_RETURN_IF_ERROR(RequireShape(found_.boxes, "the detections", shape));
    return RequireShape(found_.scores, "their scores",
                        {images, found_.boxes.dim(1)});
  }

  roidb::Object Read(int64_t n, int64_t i,
                     const ImageTransform& transform) const {
    roidb::Object object;
    const double score = found_.scores[n].data<float>()[i];
    const bool proposal = !found_.labels.defined();
    object.set_label(proposal ? 1 : found_.labels[n].data<int32_t>()[i]);
    object.set_score(proposal ? 1 / (1 + std::exp(-score)) : score);
    const float* corners = KeyFrame(found_.boxes, n, i).data();
    *object.mutable_box() = transform.Invert(
        MakeBox(corners[0], corners[1], corners[2], corners[3]));
    if (predictions_.masks.defined()) {
      const roidb::Box& box = object.box();
      *object.mutable_mask()->mutable_runs() = PasteMask(
          KeyFrame(predictions_.masks, n, i), predictions_.masks.dim(-1),
          {static_cast<float>(box.x1()), static_cast<float>(box.y1()),
           static_cast<float>(box.x2()), static_cast<float>(box.y2())},
          transform.original, aligned_);
    }
    if (predictions_.keypoints.defined()) {
      const std::span<const float> points =
          KeyFrame(predictions_.keypoints, n, i);
      for (const int64_t map : layout_.maps[object.label() - 1]) {
        const float* point = &points[3 * map];
        const roidb::Box place =
            transform.Invert(MakeBox(point[0], point[1], point[0], point[1]));
        object.add_keypoints(place.x1());
        object.add_keypoints(place.y1());
        object.add_keypoints(kVisible);
        object.add_keypoint_scores(point[2]);
      }
    }
    if (predictions_.appearance.defined()) {
      const std::span<const float> values =
          KeyFrame(predictions_.appearance, n, i);
      object.mutable_appearance()->Assign(values.begin(), values.end());
    }
    return object;
  }

 private:
  bool has_tubes() const { return found_.boxes.rank() == 4; }

  std::span<const float> KeyFrame(const Tensor& tensor, int64_t n,
                                  int64_t i) const {
    return (has_tubes() ? tensor[n][i][tensor.dim(2) / 2] : tensor[n][i])
        .values<float>();
  }

  const Predictions& predictions_;
  const DetectionSets& found_;
  bool aligned_;
  KeypointLayout layout_;
};

}  // namespace

absl::StatusOr<std::vector<std::vector<roidb::Object>>> ToObjects(
    Predictions predictions, std::span<const ImageSource> sources,
    const ModelConfig& config) {
  const ProfiledPart profiled("detections");
  DetectionSets& found = predictions.detections;
  if (!found.boxes.defined()) {
    const auto& [rois, logits] = predictions.proposals;
    found = {.boxes = rois.boxes, .scores = logits, .counts = rois.counts};
  }
  for (Tensor* tensor :
       {&found.boxes, &found.labels, &found.scores, &found.counts,
        &predictions.masks, &predictions.keypoints, &predictions.appearance}) {
    FRCNN_ASSIGN_OR_RETURN(*tensor, tensor->ToHost());
  }
  const Reader reader(predictions, config);
  FRCNN_RETURN_IF_ERROR(reader.Check(std::ssize(sources)));
  std::vector<std::vector<roidb::Object>> images(sources.size());
  for (int64_t n = 0; n < std::ssize(images); ++n) {
    images[n].resize(found.counts.data<int32_t>()[n]);
    ParallelFor(std::ssize(images[n]), [&](int64_t i) {
      images[n][i] = reader.Read(n, i, sources[n].transform);
    });
    // A tube may have left the picture in its key frame.
    if (found.boxes.rank() == 4) {
      std::erase_if(images[n], [](const roidb::Object& object) {
        const roidb::Box& box = object.box();
        return box.x2() <= box.x1() || box.y2() <= box.y1();
      });
    }
  }
  return images;
}

}  // namespace frcnn
