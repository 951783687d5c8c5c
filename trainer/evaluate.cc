#include "frcnn/trainer/evaluate.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/models/fit_to_data.h"
#include "frcnn/sampling/loader.h"

namespace frcnn {

PrefetchOptions PrefetchForThreads() {
  const int threads = CeilDiv(ThreadCount(), 4);
  return {.threads = threads, .capacity = threads + 1};
}

absl::StatusOr<std::vector<std::vector<roidb::Object>>> DetectAll(
    const Model& model, const roidb::Roidb& roidb,
    const std::function<void(int64_t)>& on_image) {
  const std::vector<std::string> known(model.config().classes().begin(),
                                       model.config().classes().end());
  const std::vector<int> labels = MatchClasses(known, ClassNames(roidb));
  FRCNN_REQUIRE(std::ranges::max(labels) > 0,
                "the data has none of the model's classes (",
                absl::StrJoin(known, ", "), ")");
  FRCNN_ASSIGN_OR_RETURN(
      const Loader loader,
      Loader::ForEvaluation(roidb, model.config().preprocess()));
  Prefetcher batches([&](int64_t index) { return loader.Load(index); }, 0,
                     roidb.images_size(), PrefetchForThreads());
  std::vector<std::vector<roidb::Object>> detections;
  while (std::ssize(detections) < roidb.images_size()) {
    FRCNN_ASSIGN_OR_RETURN(const Minibatch batch, batches.Next());
    FRCNN_ASSIGN_OR_RETURN(auto found, model.Detect(batch));
    Relabel(labels, detections.emplace_back(std::move(found[0])));
    if (on_image) on_image(std::ssize(detections));
  }
  return detections;
}

absl::StatusOr<Scores> ScoreWithDataCap(const roidb::Roidb& truth,
                                        DetectionLists detections) {
  ScoreOptions options;
  options.set_max_detections(DetectionCap(truth));
  return Score(truth, detections, options);
}

}  // namespace frcnn
