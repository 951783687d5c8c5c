#ifndef FRCNN_TRAINER_PARALLEL_DETECT_TOGETHER_H_
#define FRCNN_TRAINER_PARALLEL_DETECT_TOGETHER_H_

#include <atomic>
#include <cstdint>
#include <functional>

#include "absl/status/statusor.h"
#include "frcnn/trainer/evaluate.h"
#include "frcnn/trainer/parallel/process_group.h"

namespace frcnn {

// As DetectAll, with each process running a share of the images. All get the
// whole result, or Cancelled if `stop` became true in one. `on_image` is told
// about how many the whole group has done.
absl::StatusOr<Detections> DetectTogether(
    ProcessGroup& group, const Model& model, const roidb::Roidb& roidb,
    const std::function<void(int64_t)>& on_image,
    const std::atomic<bool>* stop = nullptr);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_PARALLEL_DETECT_TOGETHER_H_
