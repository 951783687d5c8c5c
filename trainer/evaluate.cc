#include "frcnn/trainer/evaluate.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/eval/recall.h"
#include "frcnn/eval/report.h"
#include "frcnn/models/fit_to_data.h"
#include "frcnn/sampling/loader.h"

namespace frcnn {

PrefetchOptions PrefetchForThreads() {
  const int threads = CeilDiv(ThreadCount(), 4);
  return {.threads = threads, .capacity = threads + 1};
}

absl::StatusOr<Detections> DetectAll(
    const Model& model, const roidb::Roidb& roidb,
    const std::function<void(int64_t)>& on_image) {
  const ModelConfig& config = model.config();
  const std::vector<std::string> known(config.classes().begin(),
                                       config.classes().end());
  const std::vector<int> labels = config.has_box_head()
                                      ? MatchClasses(known, ClassNames(roidb))
                                      : std::vector{0, 1};
  FRCNN_REQUIRE(std::ranges::max(labels) > 0,
                "the data has none of the model's classes (",
                absl::StrJoin(known, ", "), ")");
  FRCNN_ASSIGN_OR_RETURN(const Loader loader,
                         Loader::ForEvaluation(roidb, config.preprocess(),
                                               {.proposals = !config.has_rpn(),
                                                .device = model.device()}));
  Prefetcher batches([&](int64_t index) { return loader.Load(index); }, 0,
                     roidb.images_size(), PrefetchForThreads());
  Detections detections;
  while (std::ssize(detections) < roidb.images_size()) {
    FRCNN_ASSIGN_OR_RETURN(const Minibatch batch, batches.Next());
    FRCNN_ASSIGN_OR_RETURN(Detections found, model.Detect(batch));
    Relabel(labels, detections.emplace_back(std::move(found[0])));
    if (on_image) on_image(std::ssize(detections));
  }
  return detections;
}

absl::StatusOr<Evaluation> EvaluateDetections(const roidb::Roidb& truth,
                                              DetectionLists detections) {
  ScoreOptions options;
  options.set_max_detections(DetectionCap(truth));
  FRCNN_ASSIGN_OR_RETURN(const Scores scores,
                         Score(truth, detections, options));
  return Evaluation{
      .headline = {{"AP", scores.bbox.ap}, {"AP50", scores.bbox.ap50}},
      .json = ScoresJson(scores),
      .table = std::string(absl::StripSuffix(ScoresTable(scores), "\n"))};
}

absl::StatusOr<Evaluation> Evaluate(const Model& model,
                                    const roidb::Roidb& truth,
                                    DetectionLists found) {
  if (model.config().has_box_head()) return EvaluateDetections(truth, found);
  const int most = model.config().rpn().proposals().test_post_nms();
  std::vector<int> limits = {10, 100, 300, 1000};
  std::erase_if(limits, [&](int limit) { return limit >= most; });
  limits.push_back(most);
  FRCNN_ASSIGN_OR_RETURN(const std::vector<ProposalRecall> recalls,
                         ScoreRecall(truth, found, limits));
  Evaluation evaluation = {.headline = {{"AR", recalls.back().average},
                                        {"recall50", recalls.back().recall50}},
                           .table = "proposals     AR  recall50  recall70"};
  const auto figures = [](const ProposalRecall& recall) {
    return absl::StrFormat(R"("AR": %.9g, "recall50": %.9g, "recall70": %.9g)",
                           recall.average, recall.recall50, recall.recall70);
  };
  std::vector<std::string> counts;
  for (const ProposalRecall& recall : recalls) {
    counts.push_back(absl::StrFormat(R"(    "%d": {%s})", recall.proposals,
                                     figures(recall)));
    absl::StrAppendFormat(&evaluation.table, "\n%9d  %.3f  %8.3f  %8.3f",
                          recall.proposals, recall.average, recall.recall50,
                          recall.recall70);
  }
  evaluation.json = absl::StrCat(
      "{\"proposals\": {\n  ", figures(recalls.back()),
      ",\n  \"per_count\": {\n", absl::StrJoin(counts, ",\n"), "\n  }\n}}\n");
  return evaluation;
}

}  // namespace frcnn
