#ifndef FRCNN_TRAINER_EVALUATE_H_
#define FRCNN_TRAINER_EVALUATE_H_

#include <atomic>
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
#include "frcnn/tracking/tracking.pb.h"

namespace frcnn {

// Enough loading threads to keep the calling thread's pool supplied.
PrefetchOptions PrefetchForThreads();

using Detections = std::vector<std::vector<roidb::Object>>;

// The part of a roidb to run on, and how.
struct DetectRange {
  int64_t first = 0;
  // Negative: all that follow.
  int64_t count = -1;
  // Once this is true, the work is soon cancelled.
  const std::atomic<bool>* stop = nullptr;
  // Whether detections get appearance features.
  bool appearance = false;
};

// One list for each image of `range` in `roidb`, labelled with its classes,
// which are matched to the model's by name. A model that only proposes labels
// everything 1; one with no RPN takes the roidb's proposals. Each image runs
// alone, so that no other pads it; a 3D model also sees a frame's neighbours,
// in the range or not. `on_image`, if given, is told how many are done.
absl::StatusOr<Detections> DetectAll(
    const Model& model, const roidb::Roidb& roidb,
    const std::function<void(int64_t)>& on_image = nullptr,
    const DetectRange& range = {});

struct Evaluation {
  // The AP of masks and of keypoints, if scored, and of boxes, with the AP50 of
  // the first. For videos, also MOTA. For proposals, AR and recall50. The first
  // ranks models.
  std::vector<std::pair<std::string, double>> headline;
  // The text of eval.json.
  std::string json;
  // For a terminal, with no line end after the last line.
  std::string table;
};

// Says in the table and the JSON that `count` images, if any, were not scored.
void NoteImagesLeftOut(int count, Evaluation& evaluation);

// Every task that both sides have, with a detection cap that follows the data.
absl::StatusOr<Evaluation> EvaluateDetections(const roidb::Roidb& truth,
                                              DetectionLists detections);

// What DetectAll found with `model`: as above, or by recall if it only
// proposes. If the truth has tracks, `tracker` links the detections for the
// tracking scores.
absl::StatusOr<Evaluation> Evaluate(const Model& model,
                                    const roidb::Roidb& truth,
                                    DetectionLists found,
                                    const TrackerOptions& tracker = {});

}  // namespace frcnn

#endif  // FRCNN_TRAINER_EVALUATE_H_
