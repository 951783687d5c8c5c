#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/data/video/sequences.h"
#include "frcnn/models/video_detector.h"
#include "frcnn/sampling/loader.h"
#include "frcnn/trainer/evaluate.h"

namespace frcnn {
namespace {

// An image to run, and whether the next one does not follow on from it.
struct Step {
  int image = 0;
  bool last = true;
};

// The images from `begin` to `end`, and the frames within `context` of them,
// with each video's in order.
std::vector<Step> Plan(const roidb::Roidb& roidb, int64_t begin, int64_t end,
                       int context) {
  std::vector<Step> steps;
  for (int64_t i = begin; i < end; ++i) {
    if (!roidb.images(i).has_sequence()) steps.push_back({static_cast<int>(i)});
  }
  const auto wanted = [&](int i) { return i >= begin && i < end; };
  for (const Sequence& sequence : Sequences(roidb)) {
    const std::vector<int>& images = sequence.images;
    int64_t successor = -1;
    for (auto at = images.begin(); at != images.end(); ++at) {
      if (std::none_of(at - std::min<int64_t>(context, at - images.begin()),
                       at + std::min<int64_t>(context + 1, images.end() - at),
                       wanted)) {
        continue;
      }
      const int64_t frame = roidb.images(*at).frame();
      if (frame == successor) steps.back().last = false;
      successor = frame + 1;
      steps.push_back({*at});
    }
  }
  return steps;
}

// Element c is the roidb's label for the model's label c, or 0.
absl::StatusOr<std::vector<int>> MatchLabels(const ModelConfig& config,
                                             const roidb::Roidb& roidb) {
  if (!config.has_box_head()) return std::vector{0, 1};
  const std::vector<std::string> known(config.classes().begin(),
                                       config.classes().end());
  std::vector<int> labels = MatchClasses(known, ClassNames(roidb));
  FRCNN_REQUIRE(std::ranges::max(labels) > 0,
                "the data has none of the model's classes (",
                absl::StrJoin(known, ", "), ")");
  return labels;
}

}  // namespace

PrefetchOptions PrefetchForThreads() {
  const int threads = CeilDiv(ThreadCount(), 4);
  return {.threads = threads, .capacity = threads + 1};
}

absl::StatusOr<Detections> DetectAll(
    const Model& model, const roidb::Roidb& roidb,
    const std::function<void(int64_t)>& on_image, const DetectRange& range) {
  const int64_t end =
      range.count < 0 ? roidb.images_size() : range.first + range.count;
  FRCNN_REQUIRE(
      range.first >= 0 && range.first <= end && end <= roidb.images_size(),
      "images ", range.first, " to ", end, " are not among the data's ",
      roidb.images_size());
  const ModelConfig& config = model.config();
  FRCNN_ASSIGN_OR_RETURN(const std::vector<int> labels,
                         MatchLabels(config, roidb));
  FRCNN_ASSIGN_OR_RETURN(const Loader loader,
                         Loader::ForEvaluation(roidb, config.preprocess(),
                                               {.proposals = !config.has_rpn(),
                                                .device = model.device()}));
  const std::vector<Step> steps =
      Plan(roidb, range.first, end, config.preprocess().frames() / 2);
  Prefetcher batches([&](int64_t i) { return loader.Load(steps[i].image); }, 0,
                     std::ssize(steps), PrefetchForThreads());

  Detections detections(end - range.first);
  auto owed = steps.begin();
  int64_t done = 0;
  const auto deliver = [&](absl::StatusOr<Detections> frames) {
    FRCNN_RETURN_IF_ERROR(frames.status());
    for (std::vector<roidb::Object>& found : *frames) {
      const int image = (owed++)->image;
      if (image < range.first || image >= end) continue;
      Relabel(labels, detections[image - range.first] = std::move(found));
      if (on_image) on_image(++done);
    }
    return absl::OkStatus();
  };
  VideoDetector detector(model, range.appearance);
  for (const Step& step : steps) {
    if (range.stop != nullptr && *range.stop)
      return absl::CancelledError("stopped");
    FRCNN_ASSIGN_OR_RETURN(const Minibatch batch, batches.Next());
    FRCNN_RETURN_IF_ERROR(deliver(detector.Push(batch)));
    if (step.last) FRCNN_RETURN_IF_ERROR(deliver(detector.Finish()));
  }
  return detections;
}

}  // namespace frcnn
