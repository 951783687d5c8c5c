#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "absl/strings/str_format.h"
#include "frcnn/eval/report.h"

namespace frcnn {
namespace {

constexpr size_t kMaxTableClasses = 20;

std::string Figure(double score) {
  return score == kUndefinedScore ? "-" : absl::StrFormat("%.3f", score);
}

// The name comes last, so that the columns line up in any script.
std::string ClassRows(std::vector<CocoClassScores> classes,
                      std::string_view task) {
  std::erase_if(classes,
                [](const CocoClassScores& one) { return one.objects == 0; });
  if (classes.empty()) return "";
  std::ranges::stable_sort(classes, {}, &CocoClassScores::ap);
  std::string rows = absl::StrCat("     AP   AP50  objects  class", task, "\n");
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

std::string CocoRow(std::string_view title, const CocoScores& scores) {
  return absl::StrFormat("%-12sAP %s  AP50 %s  AP75 %s  AR%d %s\n", title,
                         Figure(scores.ap), Figure(scores.ap50),
                         Figure(scores.ap75), scores.max_detections,
                         Figure(scores.ar));
}

std::string TrackingRows(const Scores& scores) {
  if (!scores.tracking) return "";
  const TrackCounts& all = scores.tracking->all;
  std::string rows = absl::StrFormat(
      "Tracking    MOTA %.3f  MOTP %s  IDF1 %s  false %d  missed %d  switches "
      "%d\n",
      all.mota(), Figure(all.motp()), Figure(all.idf1()), all.false_positives(),
      all.misses(), all.switches);
  if (const auto& poses = scores.pose_tracking) {
    absl::StrAppendFormat(&rows, "Pose tracks mAP %s  MOTA %.3f  MOTP %s\n",
                          Figure(poses->map), poses->mota, Figure(poses->motp));
  }
  return rows;
}

}  // namespace

std::string ScoresTable(const Scores& scores) {
  const CocoScores& bbox = scores.bbox;
  std::string table;
  if (scores.segm) table += CocoRow("COCO masks", *scores.segm);
  if (scores.keypoints) table += CocoRow("COCO poses", *scores.keypoints);
  table += CocoRow("COCO boxes", bbox);
  absl::StrAppendFormat(&table,
                        "AP by size  small %s  medium %s  large %s\n"
                        "VOC         mAP %s  mAP07 %s  at IoU %g\n",
                        Figure(bbox.ap_small), Figure(bbox.ap_medium),
                        Figure(bbox.ap_large), Figure(scores.voc.map),
                        Figure(scores.voc.map07), scores.voc.iou_threshold);
  table += TrackingRows(scores);
  if (scores.segm) return table + ClassRows(scores.segm->per_class, " (masks)");
  if (scores.keypoints)
    return table + ClassRows(scores.keypoints->per_class, " (poses)");
  return table + ClassRows(bbox.per_class, "");
}

}  // namespace frcnn
