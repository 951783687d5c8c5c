#include "frcnn/eval/report.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "frcnn/base/status.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kMaxTableClasses = 20;

Json CocoJson(const CocoScores& scores) {
  Json per_class = Json::object();
  for (const CocoClassScores& one : scores.per_class) {
    if (one.ap == kUndefinedScore) continue;
    per_class[one.name] = {
        {"AP", one.ap}, {"AP50", one.ap50}, {"objects", one.objects}};
  }
  return {
      {"AP", scores.ap},
      {"AP50", scores.ap50},
      {"AP75", scores.ap75},
      {"APs", scores.ap_small},
      {"APm", scores.ap_medium},
      {"APl", scores.ap_large},
      {"AR1", scores.ar1},
      {"AR10", scores.ar10},
      {"AR100", scores.ar100},
      {"AR", scores.ar},
      {"ARs", scores.ar_small},
      {"ARm", scores.ar_medium},
      {"ARl", scores.ar_large},
      {"max_detections", scores.max_detections},
      {"per_class", std::move(per_class)},
  };
}

Json VocJson(const VocScores& scores) {
  Json per_class = Json::object();
  for (const VocClassScores& one : scores.per_class) {
    if (one.ap == kUndefinedScore) continue;
    per_class[one.name] = {{"AP07", one.ap07}, {"AP", one.ap}};
  }
  return {
      {"mAP07", scores.map07},
      {"mAP", scores.map},
      {"iou_threshold", scores.iou_threshold},
      {"per_class", std::move(per_class)},
  };
}

std::string Figure(double score) {
  return score == kUndefinedScore ? "-" : absl::StrFormat("%.3f", score);
}

// The name comes last, so that the columns line up in any script.
std::string ClassRows(std::vector<CocoClassScores> classes) {
  std::erase_if(classes,
                [](const CocoClassScores& one) { return one.objects == 0; });
  if (classes.empty()) return "";
  std::ranges::stable_sort(classes, {}, &CocoClassScores::ap);
  std::string rows = "     AP   AP50  objects  class\n";
  for (const CocoClassScores& one :
       std::span(classes).first(std::min(classes.size(), kMaxTableClasses))) {
    absl::StrAppendFormat(&rows, "%7.3f%7.3f%9d  %s\n", one.ap, one.ap50,
                          one.objects, one.name);
  }
  if (classes.size() > kMaxTableClasses) {
    absl::StrAppendFormat(&rows, "  and %d more, none with a lower AP\n",
                          classes.size() - kMaxTableClasses);
  }
  return rows;
}

}  // namespace

absl::StatusOr<Scores> Score(const roidb::Roidb& truth,
                             DetectionLists detections,
                             const ScoreOptions& options) {
  Scores scores;
  FRCNN_ASSIGN_OR_RETURN(scores.bbox,
                         ScoreCocoBoxes(truth, detections, options));
  FRCNN_ASSIGN_OR_RETURN(scores.voc, ScoreVoc(truth, detections, options));
  return scores;
}

std::string ScoresJson(const Scores& scores) {
  const Json json = {{"bbox", CocoJson(scores.bbox)},
                     {"voc", VocJson(scores.voc)}};
  return json.dump(2, ' ', /*ensure_ascii=*/false,
                   Json::error_handler_t::replace) +
         "\n";
}

std::string ScoresTable(const Scores& scores) {
  const CocoScores& bbox = scores.bbox;
  return absl::StrFormat(
      "COCO boxes  AP %s  AP50 %s  AP75 %s  AR%d %s\n"
      "AP by size  small %s  medium %s  large %s\n"
      "VOC         mAP %s  mAP07 %s  at IoU %g\n%s",
      Figure(bbox.ap), Figure(bbox.ap50), Figure(bbox.ap75),
      bbox.max_detections, Figure(bbox.ar), Figure(bbox.ap_small),
      Figure(bbox.ap_medium), Figure(bbox.ap_large), Figure(scores.voc.map),
      Figure(scores.voc.map07), scores.voc.iou_threshold,
      ClassRows(bbox.per_class));
}

}  // namespace frcnn
