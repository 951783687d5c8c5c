#include "frcnn/data/coco_json.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/json_reader.h"
#include "frcnn/data/keypoints.h"
#include "frcnn/data/records.h"
#include "frcnn/data/rle.h"

namespace frcnn {
namespace {

using namespace json_reader;  // NOLINT(google-build-using-namespace)

roidb::Id ParseId(Value& value) {
  roidb::Id id;
  if (Is(value, json_type::string)) {
    id.set_text(Text(value));
    return id;
  }
  std::string_view token = Token(value);
  // Tables with gaps turn integers into floats.
  if (token.ends_with(".0")) token.remove_suffix(2);
  if (int64_t number = 0; absl::SimpleAtoi(token, &number)) {
    id.set_number(number);
  } else {
    Number(value);
    id.set_other_number(token);
  }
  return id;
}

void ParseRuns(Value& value, roidb::RunLengths& runs) {
  ForEachField(value, [&](std::string_view key, Value& field) {
    if (key == "size") {
      std::vector<int> size;
      ForEachElement(field, [&](Value& side) { size.push_back(Count(side)); });
      if (size.size() != 2) Fail("a mask's \"size\" must be [height, width]");
      runs.set_height(size[0]);
      runs.set_width(size[1]);
    } else if (key != "counts") {
      return false;
    } else if (Is(field, json_type::string)) {
      const absl::StatusOr<std::vector<uint32_t>> counts =
          DecodeRunLengths(Text(field));
      if (!counts.ok()) Fail(std::string(counts.status().message()));
      runs.mutable_counts()->Assign(counts->begin(), counts->end());
    } else {
      ForEachElement(field,
                     [&](Value& count) { runs.add_counts(Count(count)); });
    }
    return true;
  });
}

void ParseMask(Value& value, roidb::Object& object) {
  if (Is(value, json_type::object)) {
    ParseRuns(value, *object.mutable_mask()->mutable_runs());
    return;
  }
  // A single ring may come without the list around it.
  roidb::Polygon* bare_ring = nullptr;
  ForEachElement(value, [&](Value& element) {
    if (Is(element, json_type::array)) {
      const std::vector<double>& points = Numbers(element);
      if (points.empty()) return;
      object.mutable_mask()->add_polygons()->mutable_points()->Assign(
          points.begin(), points.end());
    } else {
      if (bare_ring == nullptr)
        bare_ring = object.mutable_mask()->add_polygons();
      bare_ring->add_points(Number(element));
    }
  });
}

// Gives `object` a box and an area, if it has a mask or keypoints to go by.
void DeriveBox(bool is_result, roidb::Object& object) {
  if (object.has_mask()) {
    *object.mutable_box() = MaskExtent(object.mask());
    if (!object.has_area() && object.mask().has_runs())
      object.set_area(RunsArea(object.mask().runs()));
  } else if (is_result ? !object.keypoints().empty()
                       : CountLabelledKeypoints(object) > 0) {
    // pycocotools counts all of a result's points, whatever their state.
    *object.mutable_box() =
        KeypointExtent(object, /*labelled_only=*/!is_result);
  }
}

int64_t Integer(Value& value) {
  const roidb::Id id = ParseId(value);
  int64_t number = id.number();
  if (!id.has_number() && !absl::SimpleAtoi(IdText(id), &number))
    Fail(absl::StrCat("expected a whole number, not ",
                      IdText(id).substr(0, 40)));
  return number;
}

// Null if the list is empty.
const double* Sides(Value& value, std::string_view key) {
  const std::vector<double>& box = Numbers(value);
  if (box.empty()) return nullptr;
  if (box.size() != 4)
    Fail(absl::StrCat("\"", key, "\" must be [x, y, width, height]"));
  return box.data();
}

roidb::Box FromSides(const double* box) {
  return MakeBox(box[0], box[1], box[0] + box[2], box[1] + box[3]);
}

CocoEntry ParseEntry(Value& value, bool is_result) {
  CocoEntry entry;
  roidb::Object& object = *entry.object;
  ForEachField(value, [&](std::string_view key, Value& field) {
    if (key == "image_id") {
      entry.image_id = IdText(ParseId(field));
    } else if (key == "category_id") {
      entry.category_id = IdText(ParseId(field));
    } else if (key == "bbox") {
      const double* box = Sides(field, key);
      if (box == nullptr) return true;
      *object.mutable_box() = FromSides(box);
      if (!object.has_area()) object.set_area(box[2] * box[3]);
    } else if (key == "segmentation") {
      ParseMask(field, object);
    } else if (key == "keypoints") {
      const std::vector<double>& points = Numbers(field);
      if (points.size() % 3 != 0)
        Fail("\"keypoints\" must hold x, y and a state for each point");
      object.mutable_keypoints()->Assign(points.begin(), points.end());
    } else if (key == "score") {
      object.set_score(Number(field));
    } else if (key == "area" && !is_result) {
      object.set_area(Number(field));
    } else if (key == "iscrowd" && !is_result) {
      if (Flag(field)) object.set_crowd(true);
    } else if (key == "num_keypoints" && !is_result) {
      object.set_num_keypoints(Count(field));
    } else if (key == "track_id") {
      object.set_track(Integer(field));
    } else if (key == "bbox_head") {
      if (const double* box = Sides(field, key))
        *object.mutable_head_box() = FromSides(box);
    } else if (key == "scores") {
      const std::vector<double>& scores = Numbers(field);
      object.mutable_keypoint_scores()->Assign(scores.begin(), scores.end());
    } else {
      return false;
    }
    return true;
  });
  // Other programs keep each class's score under that key.
  if (3 * object.keypoint_scores_size() != object.keypoints_size())
    object.clear_keypoint_scores();
  if (!object.has_box()) DeriveBox(is_result, object);
  const auto require = [&](bool present, std::string_view key) {
    if (!present)
      Fail(absl::StrCat(is_result ? "a result" : "an annotation", " has no \"",
                        key, "\""));
  };
  require(!entry.image_id.empty(), "image_id");
  require(!entry.category_id.empty(), "category_id");
  // PoseTrack keeps a track's entry in frames where nothing of it shows.
  require(object.has_box() || (object.has_track() && !is_result), "bbox");
  require(object.has_score() || !is_result, "score");
  return entry;
}

// PoseTrack lists each region's x and y coordinates apart.
using Coordinates = std::vector<std::vector<double>>;

Coordinates ParseCoordinates(Value& value) {
  Coordinates regions;
  ForEachElement(value, [&](Value& list) { regions.push_back(Numbers(list)); });
  return regions;
}

void AddIgnoreRegions(const Coordinates& xs, const Coordinates& ys,
                      roidb::Image& image) {
  if (!std::ranges::equal(xs, ys, {}, std::ranges::size, std::ranges::size))
    Fail("\"ignore_regions_x\" and \"ignore_regions_y\" differ in length");
  for (size_t i = 0; i < xs.size(); ++i) {
    if (xs[i].size() < 3) continue;
    roidb::Polygon& region = *image.add_ignore_regions();
    for (size_t j = 0; j < xs[i].size(); ++j) {
      region.add_points(xs[i][j]);
      region.add_points(ys[i][j]);
    }
  }
}

void ParseImage(Value& value, CocoFile& file) {
  roidb::Image& image = *file.roidb.add_images();
  Coordinates xs, ys;
  std::optional<int64_t> frame_id;
  ForEachField(value, [&](std::string_view key, Value& field) {
    if (key == "id") {
      *image.mutable_id() = ParseId(field);
    } else if (key == "file_name" || (key == "coco_url" && !image.has_path())) {
      image.set_path(Text(field));
    } else if (key == "width") {
      image.set_width(Count(field));
    } else if (key == "height") {
      image.set_height(Count(field));
    } else if (key == "vid_id" || key == "video_id") {
      image.set_sequence(IdText(ParseId(field)));
    } else if (key == "frame_id" && Is(field, json_type::number)) {
      frame_id = Integer(field);
    } else if (key == "is_labeled") {
      if (!Flag(field)) image.set_unlabelled(true);
    } else if (key == "ignore_regions_x") {
      xs = ParseCoordinates(field);
    } else if (key == "ignore_regions_y") {
      ys = ParseCoordinates(field);
    } else {
      return false;
    }
    return true;
  });
  if (!image.has_id()) Fail("an image has no \"id\"");
  AddIgnoreRegions(xs, ys, image);
  if (frame_id) file.frame_ids[IdText(image.id())] = *frame_id;
}

void ParseCategory(Value& value, roidb::Category& category) {
  ForEachField(value, [&](std::string_view key, Value& field) {
    if (key == "id") {
      *category.mutable_id() = ParseId(field);
    } else if (key == "name") {
      category.set_name(TrimName(Text(field)));
    } else if (key == "keypoints") {
      ForEachElement(field, [&](Value& name) {
        category.add_keypoint_names(TrimName(Text(name)));
      });
    } else if (key == "sigmas" || key == "keypoint_sigmas" ||
               key == "oks_sigmas") {
      const std::vector<double>& sigmas = Numbers(field);
      category.mutable_keypoint_sigmas()->Assign(sigmas.begin(), sigmas.end());
    } else if (key == "skeleton") {
      ForEachElement(field, [&](Value& pair) {
        ForEachElement(
            pair, [&](Value& point) { category.add_skeleton(Count(point)); });
      });
    } else {
      return false;
    }
    return true;
  });
  if (!category.has_id()) Fail("a category has no \"id\"");
  if (category.name().empty()) category.set_name(IdText(category.id()));
  const auto& sigmas = category.keypoint_sigmas();
  if (!sigmas.empty() && (sigmas.size() != category.keypoint_names_size() ||
                          std::ranges::min(sigmas) <= 0))
    Fail("a category needs one positive sigma for each of its \"keypoints\"");
  // COCO counts keypoints from 1, but not every exporter does.
  if (std::ranges::count(category.skeleton(), 0) == 0) {
    for (int& point : *category.mutable_skeleton()) --point;
  }
}

}  // namespace

absl::StatusOr<CocoFile> ParseCocoFile(const std::filesystem::path& path) {
  FRCNN_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  const ListPieces cut = CutList(text, "annotations");
  // Task 0 reads all that is not in a piece.
  const int64_t tasks = std::ssize(cut.pieces) + 1;
  std::vector<std::vector<CocoEntry>> annotations(tasks);
  const auto add_annotation = [&](int64_t task, Value& item) {
    CocoEntry entry = ParseEntry(item, /*is_result=*/false);
    if (entry.object->has_box()) annotations[task].push_back(std::move(entry));
  };
  CocoFile file;
  bool has_annotations = false;
  const auto parse_rest = [&](Value& root) {
    Expect(root, json_type::object,
           "COCO labels, an object with \"images\" and \"annotations\"");
    ForEachField(root, [&](std::string_view key, Value& list) {
      if (key == "images") {
        ForEachElement(list, [&](Value& image) { ParseImage(image, file); });
      } else if (key == "categories") {
        ForEachElement(list, [&](Value& item) {
          ParseCategory(item, *file.roidb.add_categories());
        });
      } else if (key == "annotations") {
        has_annotations = true;
        ForEachElement(list, [&](Value& item) { add_annotation(0, item); });
      } else {
        return false;
      }
      return true;
    });
  };
  std::vector<absl::Status> statuses(tasks);
  ParallelFor(tasks, [&](int64_t task) {
    statuses[task] =
        task == 0 ? ParseText(path.native(), text, parse_rest, cut.whole)
                  : ParseList(path.native(), text, cut.pieces[task - 1],
                              [&](Value& item) { add_annotation(task, item); });
  });
  for (const absl::Status& status : statuses) FRCNN_RETURN_IF_ERROR(status);
  file.annotations = std::move(annotations);
  const std::string_view missing = file.roidb.images().empty() ? "images"
                                   : !has_annotations          ? "annotations"
                                   : file.roidb.categories().empty()
                                       ? "categories"
                                       : "";
  FRCNN_REQUIRE(missing.empty(), path.string(),
                " is not COCO labels: it has no \"", missing, "\"");
  return file;
}

absl::Status ParseCocoResults(const std::filesystem::path& path,
                              absl::FunctionRef<void(CocoEntry)> take) {
  FRCNN_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return ParseText(path.native(), text, [&](Value& root) {
    Expect(root, json_type::array, "COCO results, a list of detections");
    ForEachElement(
        root, [&](Value& item) { take(ParseEntry(item, /*is_result=*/true)); });
  });
}

std::string JsonString(std::string_view text) {
  simdjson::builder::string_builder builder;
  builder.escape_and_append_with_quotes(text);
  return std::string(builder.view().value_unsafe());
}

std::string IdJson(const roidb::Id& id) {
  return id.has_text() ? JsonString(id.text()) : IdText(id);
}

}  // namespace frcnn
