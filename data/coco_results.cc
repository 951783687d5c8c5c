#include "frcnn/data/coco_results.h"

#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/data/coco_json.h"
#include "frcnn/data/records.h"

namespace frcnn {
namespace {

template <typename Records>
absl::flat_hash_map<std::string, int> IndexById(const Records& records) {
  absl::flat_hash_map<std::string, int> index;
  for (int i = 0; i < records.size(); ++i)
    index.emplace(IdText(records[i].id()), i);
  // Other programs write the VOC image "000005" as the number 5.
  for (int i = 0; i < records.size(); ++i) {
    if (int64_t number = 0; absl::SimpleAtoi(records[i].id().text(), &number)) {
      index.emplace(absl::StrCat(number), i);
    }
  }
  return index;
}

// The fewest digits that read back as `value`.
std::string Shortest(double value) {
  std::array<char, 32> digits;
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), value).ptr};
}

}  // namespace

absl::StatusOr<std::vector<std::vector<roidb::Object>>> ReadCocoResults(
    const std::filesystem::path& path, const roidb::Roidb& truth) {
  FRCNN_ASSIGN_OR_RETURN(std::vector<CocoEntry> results,
                         ParseCocoResults(path));
  const auto image_index = IndexById(truth.images());
  const auto category_index = IndexById(truth.categories());
  std::vector<std::vector<roidb::Object>> detections(truth.images_size());
  bool any_kept = false;
  for (CocoEntry& result : results) {
    const auto image = image_index.find(result.image_id);
    FRCNN_REQUIRE(image != image_index.end(), path.string(),
                  " has a result for image ", result.image_id,
                  ", which is not among the ", truth.images_size(),
                  " being scored; is it for other data or another split?");
    const auto category = category_index.find(result.category_id);
    if (category == category_index.end()) continue;
    any_kept = true;
    result.object.set_label(category->second + 1);
    detections[image->second].push_back(std::move(result.object));
  }
  FRCNN_REQUIRE(any_kept || results.empty(), path.string(),
                ": no result's category_id (such as ", results[0].category_id,
                ") is one of the data set's");
  return detections;
}

absl::Status WriteCocoResults(
    const std::filesystem::path& path, const roidb::Roidb& truth,
    std::span<const std::vector<roidb::Object>> detections) {
  FRCNN_REQUIRE(std::ssize(detections) == truth.images_size(),
                "got detections for ", detections.size(), " images, not ",
                truth.images_size());
  std::string json = "[";
  for (int i = 0; i < truth.images_size(); ++i) {
    const std::string image_id = IdJson(truth.images(i).id());
    for (const roidb::Object& object : detections[i]) {
      const roidb::Box& box = object.box();
      const double width = box.x2() - box.x1();
      const double height = box.y2() - box.y1();
      FRCNN_REQUIRE(
          object.label() >= 1 && object.label() <= truth.categories_size(),
          "a detection in image ", image_id, " has the unknown label ",
          object.label());
      FRCNN_REQUIRE(std::isfinite(width + height + object.score()),
                    "a detection in image ", image_id, " is not finite");
      absl::StrAppend(
          &json, json.size() > 1 ? "," : "", "\n{\"image_id\":", image_id,
          ",\"category_id\":",
          IdJson(truth.categories(object.label() - 1).id()), ",\"bbox\":[",
          Shortest(box.x1()), ",", Shortest(box.y1()), ",", Shortest(width),
          ",", Shortest(height), "],\"score\":", Shortest(object.score()), "}");
    }
  }
  json += "\n]\n";
  return WriteFile(path, json);
}

}  // namespace frcnn
