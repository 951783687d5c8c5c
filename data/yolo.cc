#include "frcnn/data/yolo.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <system_error>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/folder.h"
#include "frcnn/data/image_file.h"
#include "frcnn/data/image_finder.h"
#include "frcnn/data/records.h"
#include "frcnn/data/yolo_layout.h"
#include "frcnn/data/yolo_settings.h"
#include "frcnn/data/yolo_text.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

absl::Status ReadLabels(const fs::path& file, const YoloSettings& settings,
                        roidb::Image& image) {
  FRCNN_ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  const int classes =
      settings.names.empty() ? kMaxYoloClasses : std::ssize(settings.names);
  absl::Status status = ParseYoloLabels(text, classes, settings.pose, image);
  if (!status.ok()) image.clear_objects();
  return status;
}

void AddCategories(const YoloSettings& settings, roidb::Roidb& roidb,
                   Findings& findings) {
  int count = std::ssize(settings.names);
  for (const roidb::Image& image : roidb.images()) {
    for (const roidb::Object& object : image.objects())
      count = std::max(count, object.label());
  }
  for (int i = 0; i < count; ++i) {
    roidb::Category& category = *roidb.add_categories();
    category.mutable_id()->set_number(i);
    category.set_name(settings.names.empty() ? absl::StrCat(i)
                                             : settings.names[i]);
    category.mutable_keypoint_names()->Assign(settings.keypoint_names.begin(),
                                              settings.keypoint_names.end());
  }
  if (settings.names.empty()) {
    findings.Add(
        {"Named the classes by their numbers, since no file names them",
         "Add a classes.txt with one name on each line, or a data.yaml"});
  }
}

// One stray box is dropped like any other, but a majority is a convention.
void CheckFractions(const roidb::Roidb& roidb, std::span<const fs::path> files,
                    Findings& findings) {
  Tally too_large;
  for (int i = 0; i < roidb.images_size(); ++i) {
    for (const roidb::Object& object : roidb.images(i).objects()) {
      if (std::max(object.box().x2(), object.box().y2()) > 2)
        too_large.AddFile(files[i].native());
    }
  }
  if (2 * too_large.count() > CountObjects(roidb)) {
    too_large.Refuse(
        "most boxes are in pixels or percent",
        "YOLO's coordinates are fractions of the image, from 0 to 1", findings);
  }
}

// Six decimals of a fraction leave a whole pixel a little off.
void RoundBoxes(roidb::Image& image) {
  const auto rounded = [](double at) { return std::round(100 * at) / 100; };
  for (roidb::Object& object : *image.mutable_objects()) {
    const roidb::Box& box = object.box();
    *object.mutable_box() = MakeBox(rounded(box.x1()), rounded(box.y1()),
                                    rounded(box.x2()), rounded(box.y2()));
  }
}

// Looks where the convention says and, if no picture is there, anywhere.
absl::Status FindPictures(const Layout& layout, std::span<const fs::path> files,
                          roidb::Roidb& roidb) {
  using ByStem = absl::flat_hash_map<std::string, std::vector<std::string>>;
  absl::flat_hash_map<std::string, std::pair<fs::path, ByStem>> folders;
  std::vector<const fs::path*> annotations;
  bool any = false;
  for (int i = 0; i < roidb.images_size(); ++i) {
    const auto [entry, added] =
        folders.try_emplace(files[i].parent_path().native());
    auto& [folder, by_stem] = entry->second;
    if (added) {
      folder = YoloImageFolder(files[i].parent_path());
      for (const fs::path& file :
           ListFiles(folder, 0).value_or(std::vector<fs::path>())) {
        if (HasImageExtension(file))
          by_stem[file.stem().native()].push_back(file);
      }
    }
    const std::vector<std::string>& found = by_stem[files[i].stem().native()];
    FRCNN_REQUIRE(found.size() < 2, files[i].string(), ": the image could be ",
                  found[0], " or ", found[1], "; move one of them away");
    any = any || !found.empty();
    roidb.mutable_images(i)->set_path(
        found.empty()
            ? (folder / files[i].filename()).replace_extension(".jpg").native()
            : found[0]);
    annotations.push_back(&files[i]);
  }
  return any ? absl::OkStatus() : FindImages(layout, annotations, roidb);
}

}  // namespace

absl::StatusOr<roidb::Roidb> ReadYolo(const Layout& layout,
                                      std::span<const fs::path> files,
                                      ImageChecker& checker,
                                      Findings& findings) {
  FRCNN_ASSIGN_OR_RETURN(const YoloSettings settings,
                         ReadYoloSettings(layout.class_files));
  roidb::Roidb roidb;
  for (const fs::path& file : files)
    roidb.add_images()->mutable_id()->set_text(file.stem().native());
  std::vector<absl::Status> statuses(files.size());
  ParallelFor(std::ssize(files), [&](int64_t i) {
    statuses[i] = ReadLabels(files[i], settings, *roidb.mutable_images(i));
  });
  FRCNN_RETURN_IF_ERROR(FindPictures(layout, files, roidb));
  Tally background;
  for (int i = 0; i < roidb.images_size(); ++i) {
    if (!absl::IsNotFound(statuses[i])) continue;
    background.AddFile(roidb.images(i).path());
    statuses[i] = absl::OkStatus();
  }
  RefuseUnreadable(files, statuses, findings);
  CheckFractions(roidb, files, findings);
  background.Report("Took", "image", "with no label file for background",
                    "If they are still to be labelled, move them away",
                    findings);
  AddCategories(settings, roidb, findings);

  // Lets the boxes of a missing picture be checked like the others.
  constexpr ImageHeader kAnySize = {.width = 1000, .height = 1000};
  const std::vector<absl::StatusOr<ImageFacts>> facts = checker.Inspect(roidb);
  for (int i = 0; i < roidb.images_size(); ++i) {
    const auto [width, height] =
        (facts[i].ok() ? facts[i]->header : kAnySize).ShownSize();
    roidb::Image& image = *roidb.mutable_images(i);
    image.set_width(width);
    image.set_height(height);
    ScaleYoloLabels(width, height, image);
    RoundBoxes(image);
  }
  return roidb;
}

}  // namespace frcnn
