#include "frcnn/trainer/evaluate.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/data/keypoints.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/video/sequences.h"
#include "frcnn/eval/recall.h"
#include "frcnn/eval/report.h"
#include "frcnn/models/fit_to_data.h"
#include "frcnn/tracking/linker.h"

namespace frcnn {
namespace {

// COCO's caps, unless they would hide some of an image's objects.
ScoreOptions CapsFor(const roidb::Roidb& truth) {
  ScoreOptions options;
  options.set_max_detections(DetectionCap(truth));
  for (const roidb::Image& image : truth.images()) {
    if (std::ranges::count_if(image.objects(), CountLabelledKeypoints) >
        options.max_keypoint_detections()) {
      options.set_max_keypoint_detections(options.max_detections());
      break;
    }
  }
  return options;
}

Evaluation Present(const Scores& scores) {
  Evaluation evaluation = {
      .json = ScoresJson(scores),
      .table = std::string(absl::StripSuffix(ScoresTable(scores), "\n"))};
  auto& headline = evaluation.headline;
  const auto add = [&](const std::string& task, const CocoScores& figures) {
    const bool first = headline.empty();
    headline.emplace_back(task + "AP", figures.ap);
    if (first) headline.emplace_back(task + "AP50", figures.ap50);
  };
  if (scores.segm) add("mask ", *scores.segm);
  if (scores.keypoints) add("keypoint ", *scores.keypoints);
  add(headline.empty() ? "" : "box ", scores.bbox);
  if (scores.tracking)
    headline.emplace_back("MOTA", scores.tracking->all.mota());
  return evaluation;
}

absl::StatusOr<Evaluation> EvaluateDetector(const ModelConfig& config,
                                            const roidb::Roidb& truth,
                                            DetectionLists found,
                                            const TrackerOptions& tracker) {
  ScoreOptions options = CapsFor(truth);
  options.set_masks(config.has_mask_head());
  options.set_keypoints(config.has_keypoint_head());
  FRCNN_ASSIGN_OR_RETURN(Scores scores, Score(truth, found, options));
  if (!HasTracks(truth)) return Present(scores);
  FRCNN_ASSIGN_OR_RETURN(const Detections tracks,
                         LinkSequences(truth, found, tracker));
  // Faulty track ids in the labels must not cost a run its other scores.
  const absl::Status tracked = AddTrackScores(truth, tracks, scores);
  Evaluation evaluation = Present(scores);
  if (!tracked.ok())
    absl::StrAppend(&evaluation.table,
                    "\nTracking is not scored: ", tracked.message());
  return evaluation;
}

}  // namespace

void NoteImagesLeftOut(int count, Evaluation& evaluation) {
  if (count == 0) return;
  absl::StrAppend(&evaluation.table, "\nThe scores leave out ",
                  Counted(count, "image"), " that could not be read.");
  // After the opening brace.
  evaluation.json.insert(1,
                         absl::StrCat("\n  \"images_left_out\": ", count, ","));
}

absl::StatusOr<Evaluation> EvaluateDetections(const roidb::Roidb& truth,
                                              DetectionLists detections) {
  const ProfiledPart profiled("scoring");
  FRCNN_ASSIGN_OR_RETURN(const Scores scores,
                         Score(truth, detections, CapsFor(truth)));
  return Present(scores);
}

absl::StatusOr<Evaluation> Evaluate(const Model& model,
                                    const roidb::Roidb& truth,
                                    DetectionLists found,
                                    const TrackerOptions& tracker) {
  const ProfiledPart profiled("scoring");
  if (model.config().has_box_head())
    return EvaluateDetector(model.config(), truth, found, tracker);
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
