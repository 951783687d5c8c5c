#ifndef FRCNN_TRAINER_EVALUATE_H_
#define FRCNN_TRAINER_EVALUATE_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/detections.h"
#include "frcnn/models/model.h"
#include "frcnn/sampling/prefetcher.h"

namespace frcnn {

// Enough loading threads to keep the calling thread's pool supplied.
PrefetchOptions PrefetchForThreads();

using Detections = std::vector<std::vector<roidb::Object>>;

// One list for each image of `roidb`, labelled with its classes, which are
// matched to the model's by name. A model that only proposes labels everything
// 1; one with no RPN takes the roidb's proposals. Each image runs alone, so
// that no other pads it. `on_image`, if given, is told how many are done.
absl::StatusOr<Detections> DetectAll(
    const Model& model, const roidb::Roidb& roidb,
    const std::function<void(int64_t)>& on_image = nullptr);

struct Evaluation {
  // AP and AP50, or for proposals AR and recall50. The first ranks models.
  std::vector<std::pair<std::string, double>> headline;
  // The text of eval.json.
  std::string json;
  // For a terminal, with no line end after the last line.
  std::string table;
};

// By COCO's and VOC's rules, with a detection cap that follows the data.
absl::StatusOr<Evaluation> EvaluateDetections(const roidb::Roidb& truth,
                                              DetectionLists detections);

// What DetectAll found with `model`: as above, or by recall if it only
// proposes.
absl::StatusOr<Evaluation> Evaluate(const Model& model,
                                    const roidb::Roidb& truth,
                                    DetectionLists found);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_EVALUATE_H_
