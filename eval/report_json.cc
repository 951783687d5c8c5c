#include <utility>

#include "frcnn/eval/report.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

using Json = nlohmann::ordered_json;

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
      {"AR50", scores.ar50},
      {"AR75", scores.ar75},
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

Json CountsJson(const TrackCounts& counts) {
  return {
      {"MOTA", counts.mota()},           {"MOTP", counts.motp()},
      {"IDF1", counts.idf1()},           {"IDP", counts.id_precision()},
      {"IDR", counts.id_recall()},       {"recall", counts.recall()},
      {"precision", counts.precision()}, {"objects", counts.objects},
      {"FP", counts.false_positives()},  {"FN", counts.misses()},
      {"IDs", counts.switches},          {"FM", counts.fragmentations},
      {"GT", counts.tracks()},           {"MT", counts.mostly_tracked},
      {"PT", counts.partly_tracked},     {"ML", counts.mostly_lost},
  };
}

Json MotJson(const MotScores& scores) {
  Json json = CountsJson(scores.all);
  for (const auto& [name, counts] : scores.per_sequence)
    json["per_sequence"][name] = CountsJson(counts);
  return json;
}

Json PoseTrackJson(const PoseTrackScores& scores) {
  Json per_joint = Json::object();
  for (const JointScores& joint : scores.per_joint) {
    per_joint[joint.name] = {{"AP", joint.ap}};
    per_joint[joint.name].update(CountsJson(joint.counts));
  }
  return {
      {"mAP", scores.map},       {"MOTA", scores.mota},
      {"MOTP", scores.motp},     {"precision", scores.precision},
      {"recall", scores.recall}, {"per_joint", std::move(per_joint)},
  };
}

}  // namespace

std::string ScoresJson(const Scores& scores) {
  Json json = {{"bbox", CocoJson(scores.bbox)}};
  if (scores.segm) json["segm"] = CocoJson(*scores.segm);
  if (scores.keypoints) {
    json["keypoints"] = CocoJson(*scores.keypoints);
    json["keypoints"].erase("AR100");
  }
  json["voc"] = VocJson(scores.voc);
  if (scores.tracking) json["tracking"] = MotJson(*scores.tracking);
  if (scores.pose_tracking)
    json["pose_tracking"] = PoseTrackJson(*scores.pose_tracking);
  return json.dump(2, ' ', /*ensure_ascii=*/false,
                   Json::error_handler_t::replace) +
         "\n";
}

}  // namespace frcnn
