#include "frcnn/trainer/report/analysis_json.h"

#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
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

// Of `object` and `detection`, one may be null.
Json MistakeJson(const roidb::Image& image, const roidb::Object* object,
                 const roidb::Object* detection) {
  Json json = {{"file", image.path()}};
  const auto add = [&](const char* key, const roidb::Object* one) {
    if (!one) return;
    json[key] = {{"label", one->label()}, {"box", BoxJson(BoxOf(*one))}};
  };
  add("object", object);
  add("detection", detection);
  if (detection) json["detection"]["score"] = detection->score();
  const Box subject = Hull(BoxOf(object ? *object : *detection),
                           BoxOf(detection ? *detection : *object));
  if (const auto picture = TakeCloseUp(image, subject); picture.ok()) {
    json["view"] = BoxJson(picture->view);
    json["jpeg"] = absl::Base64Escape(picture->jpeg);
  }
  return json;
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
               {"misses", Json::array()},
               {"false_alarms", Json::array()}};
  for (int i = 0; i < truth.categories_size(); ++i) {
    json["classes"].emplace_back(HitsJson(analysis.classes[i]))["name"] =
        truth.categories(i).name();
  }
  for (const auto& [labels, count] : analysis.confusion)
    json["confusion"].push_back({labels.first, labels.second, count});
  for (const Miss& miss : analysis.misses) {
    const roidb::Image& image = truth.images(miss.image);
    json["misses"].emplace_back(MistakeJson(
        image, &image.objects(miss.object),
        miss.detection < 0 ? nullptr
                           : &found[miss.image][miss.detection]))["score"] =
        miss.score;
  }
  for (const FalseAlarm& alarm : analysis.false_alarms) {
    const roidb::Image& image = truth.images(alarm.image);
    const auto [kind, object] = alarm.verdict;
    json["false_alarms"].emplace_back(
        MistakeJson(image, object < 0 ? nullptr : &image.objects(object),
                    &found[alarm.image][alarm.detection]))["kind"] = Name(kind);
  }
  return json;
}

}  // namespace frcnn
