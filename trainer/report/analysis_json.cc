#include "frcnn/trainer/report/analysis_json.h"

#include <cmath>
#include <iterator>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "frcnn/base/parallel.h"
#include "frcnn/data/image.h"
#include "frcnn/trainer/report/analysis.h"
#include "frcnn/trainer/report/close_up.h"

namespace frcnn {
namespace {

using Json = nlohmann::ordered_json;

Json BoxJson(const Box& box) {
  Json json;
  for (const double value : {box.x1, box.y1, box.width(), box.height()})
    json.push_back(std::round(10 * value) / 10);
  return json;
}

Json HitsJson(const Hits& hits) {
  return {{"objects", hits.objects},
          {"suggestion", hits.Suggestion()},
          {"correct", hits.correct},
          {"wrong", hits.wrong}};
}

// A mistake that is owed a close-up.
struct Subject {
  Json* json;
  Box box;
};

// Each image is decoded once.
void AddCloseUps(
    const std::map<const roidb::Image*, std::vector<Subject>>& subjects) {
  ParallelFor(std::ssize(subjects), [&](int64_t i) {
    const auto& [image, own] = *std::next(subjects.begin(), i);
    const absl::StatusOr<Pixels> pixels = ReadImage(*image);
    if (!pixels.ok()) return;
    for (const auto& [json, box] : own) {
      if (const auto picture = TakeCloseUp(*pixels, box); picture.ok()) {
        (*json)["view"] = BoxJson(picture->view);
        (*json)["jpeg"] = absl::Base64Escape(picture->jpeg);
      }
    }
  });
}

// Fills `json`. Of `object` and `detection`, one may be null.
Subject Describe(const roidb::Image& image, const roidb::Object* object,
                 const roidb::Object* detection, Json& json) {
  json["file"] = image.path();
  const auto add = [&](const char* key, const roidb::Object* one) {
    if (!one) return;
    json[key] = {{"label", one->label()}, {"box", BoxJson(BoxOf(*one))}};
  };
  add("object", object);
  add("detection", detection);
  if (detection) json["detection"]["score"] = detection->score();
  return {&json, Hull(BoxOf(object ? *object : *detection),
                      BoxOf(detection ? *detection : *object))};
}

const char* Name(Verdict::Kind kind) {
  switch (kind) {
    case Verdict::kWrongClass:
      return "wrong_class";
    case Verdict::kDuplicate:
      return "duplicate";
    case Verdict::kMisplaced:
      return "misplaced";
    default:
      return "background";
  }
}

}  // namespace

Json AnalysisJson(const roidb::Roidb& truth, DetectionLists found) {
  const Analysis analysis = Analyze(truth, found);
  Json json = {{"all", HitsJson(analysis.all)},
               {"classes", Json::array()},
               {"confusion", Json::array()},
               {"misses", Json::array_t(analysis.misses.size())},
               {"false_alarms", Json::array_t(analysis.false_alarms.size())}};
  for (int i = 0; i < truth.categories_size(); ++i) {
    json["classes"].emplace_back(HitsJson(analysis.classes[i]))["name"] =
        truth.categories(i).name();
  }
  for (const auto& [labels, count] : analysis.confusion)
    json["confusion"].push_back({labels.first, labels.second, count});
  std::map<const roidb::Image*, std::vector<Subject>> subjects;
  auto entry = json["misses"].begin();
  for (const Miss& miss : analysis.misses) {
    const roidb::Image& image = truth.images(miss.image);
    subjects[&image].push_back(Describe(
        image, &image.objects(miss.object),
        miss.detection < 0 ? nullptr : &found[miss.image][miss.detection],
        *entry));
    (*entry++)["score"] = miss.score;
  }
  entry = json["false_alarms"].begin();
  for (const FalseAlarm& alarm : analysis.false_alarms) {
    const roidb::Image& image = truth.images(alarm.image);
    const auto [kind, object] = alarm.verdict;
    subjects[&image].push_back(
        Describe(image, object < 0 ? nullptr : &image.objects(object),
                 &found[alarm.image][alarm.detection], *entry));
    (*entry++)["kind"] = Name(kind);
  }
  AddCloseUps(subjects);
  return json;
}

}  // namespace frcnn
