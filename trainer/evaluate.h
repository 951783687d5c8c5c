#ifndef FRCNN_TRAINER_EVALUATE_H_
#define FRCNN_TRAINER_EVALUATE_H_

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/report.h"
#include "frcnn/models/model.h"
#include "frcnn/sampling/prefetcher.h"

namespace frcnn {

// Enough loading threads to keep the calling thread's pool supplied.
PrefetchOptions PrefetchForThreads();

// One list for each image of `roidb`, labelled with its classes, which are
// matched to the model's by name. Each image runs alone, so that no other pads
// it. `on_image`, if given, is told how many are done.
absl::StatusOr<std::vector<std::vector<roidb::Object>>> DetectAll(
    const Model& model, const roidb::Roidb& roidb,
    const std::function<void(int64_t)>& on_image = nullptr);

// Score, with a detection cap that follows the data.
absl::StatusOr<Scores> ScoreWithDataCap(const roidb::Roidb& truth,
                                        DetectionLists detections);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_EVALUATE_H_
