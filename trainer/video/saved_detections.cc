#include "frcnn/trainer/video/saved_detections.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "frcnn/base/status.h"
#include "frcnn/data/coco.h"
#include "frcnn/data/video/mot_text.h"
#include "frcnn/data/video/sequences.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<SavedDetections> FromMot(const fs::path& path) {
  FRCNN_ASSIGN_OR_RETURN(std::vector<MotRow> rows, ReadMot(path));
  FRCNN_REQUIRE(!rows.empty(), path.string(), " has no detections");
  SavedDetections saved = {.video = {.name = path.stem()},
                           .frames = rows.back().frame};
  int classes = 1;
  for (const MotRow& row : rows) classes = std::max(classes, row.label);
  for (int c = 1; c <= classes; ++c) {
    saved.video.categories.emplace_back().set_name(
        classes == 1 ? "object" : absl::StrCat("class ", c));
  }
  saved.of_frame = [rows = std::move(rows)](int64_t place) {
    std::vector<roidb::Object> objects;
    for (const MotRow& row :
         std::ranges::equal_range(rows, place + 1, {}, &MotRow::frame)) {
      objects.push_back(MotObject(row));
    }
    return objects;
  };
  return saved;
}

absl::StatusOr<SavedDetections> FromPoseTrack(const fs::path& path) {
  std::vector<std::string> notes;
  FRCNN_ASSIGN_OR_RETURN(roidb::Roidb read, ReadCoco(path, notes));
  const auto roidb = std::make_shared<roidb::Roidb>(std::move(read));
  // Images that name no video are one, in order of id.
  for (roidb::Image& image : *roidb->mutable_images()) {
    if (!image.has_sequence()) image.set_sequence(path.stem().string());
    for (roidb::Object& object : *image.mutable_objects()) {
      if (!object.has_score()) object.set_score(1);
    }
  }
  const std::vector<Sequence> videos = Sequences(*roidb);
  FRCNN_REQUIRE(videos.size() == 1, path.string(), " holds ", videos.size(),
                " videos; give one at a time");
  const auto frame_file = [roidb, order = videos[0].images](int64_t place) {
    return roidb->images(order[place]).path();
  };
  const auto of_frame = [roidb, order = videos[0].images](int64_t place) {
    if (place >= std::ssize(order)) return std::vector<roidb::Object>();
    const auto& objects = roidb->images(order[place]).objects();
    return std::vector(objects.begin(), objects.end());
  };
  return SavedDetections{
      .video = {videos[0].name,
                {roidb->categories().begin(), roidb->categories().end()},
                frame_file},
      .frames = roidb->images_size(),
      .of_frame = of_frame};
}

}  // namespace

absl::StatusOr<SavedDetections> ReadSavedDetections(const fs::path& path) {
  return absl::EndsWithIgnoreCase(path.native(), ".json") ? FromPoseTrack(path)
                                                          : FromMot(path);
}

}  // namespace frcnn
