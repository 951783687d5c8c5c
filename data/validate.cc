#include "frcnn/data/validate.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "frcnn/base/status.h"
#include "frcnn/data/image_file.h"
#include "frcnn/data/keypoints.h"
#include "frcnn/data/records.h"
#include "frcnn/data/video/sequences.h"

namespace frcnn {
namespace {

const std::string& NameOf(const roidb::Image& image) {
  return image.path().empty() ? image.id().text() : image.path();
}

std::string Describe(const roidb::Roidb& roidb, const roidb::Object& object) {
  const roidb::Box& box = object.box();
  return absl::StrFormat("%s from %g,%g to %g,%g",
                         roidb.categories(object.label() - 1).name(), box.x1(),
                         box.y1(), box.x2(), box.y2());
}

// Returns how many it removed.
template <typename Record, typename Test>
int EraseIf(google::protobuf::RepeatedPtrField<Record>& records, Test test) {
  const int before = records.size();
  records.erase(std::remove_if(records.begin(), records.end(), test),
                records.end());
  return before - records.size();
}

roidb::Box Clipped(const roidb::Box& box, const roidb::Image& image) {
  if (image.width() <= 0 || image.height() <= 0) return box;
  return MakeBox(std::max(box.x1(), 0.0), std::max(box.y1(), 0.0),
                 std::min<double>(box.x2(), image.width()),
                 std::min<double>(box.y2(), image.height()));
}

bool IsEmpty(const roidb::Box& box) {
  return box.x2() <= box.x1() || box.y2() <= box.y1();
}

// Clipping would hide these mistakes, and training would learn nonsense.
// Returns whether there is none.
bool CheckConvention(const roidb::Roidb& roidb, Findings& findings) {
  constexpr int kEnoughToTell = 20;
  int64_t count = 0, in_first_pixels = 0, valid_as_corners = 0,
          far_over_edge = 0;
  for (const roidb::Image& image : roidb.images()) {
    for (const roidb::Object& object : image.objects()) {
      const roidb::Box& box = object.box();
      const double width = box.x2() - box.x1();
      const double height = box.y2() - box.y1();
      ++count;
      in_first_pixels += box.x2() <= 2 && box.y2() <= 2 &&
                         std::max(image.width(), image.height()) > 2;
      valid_as_corners += width > box.x1() && height > box.y1() &&
                          width <= image.width() + 1 &&
                          height <= image.height() + 1;
      far_over_edge +=
          box.x2() > 1.1 * image.width() || box.y2() > 1.1 * image.height();
    }
  }
  if (count > 0 && in_first_pixels == count) {
    findings.Add(
        {.summary = "every box lies within 2 pixels of the top-left corner",
         .remedy =
             "Coordinates must be in pixels, not in fractions of the image",
         .fatal = true});
    return false;
  }
  if (count >= kEnoughToTell && valid_as_corners == count &&
      OverFivePercent(far_over_edge, count)) {
    findings.Add({.summary = absl::StrCat(
                      far_over_edge, " of ", count,
                      " boxes reach far outside their image, and all would fit "
                      "if their widths and heights were corners"),
                  .remedy = "COCO's bbox is [x, y, width, height]",
                  .fatal = true});
    return false;
  }
  return true;
}

// Returns whether it removed anything.
bool RepairMask(const roidb::Image& image, roidb::Object& object) {
  if (!object.has_mask()) return false;
  const bool sized = image.width() > 0 && image.height() > 0;
  // Drawing a polygon takes time by its length, inside the image or not.
  const double reach =
      sized ? 4.0 * std::max(image.width(), image.height()) : kMaxImagePixels;
  roidb::Mask& mask = *object.mutable_mask();
  bool changed =
      EraseIf(*mask.mutable_polygons(), [&](const roidb::Polygon& ring) {
        return ring.points_size() < 6 || ring.points_size() % 2 != 0 ||
               !std::ranges::all_of(
                   ring.points(),
                   [&](double at) { return std::abs(at) <= reach; });
      }) > 0;
  const roidb::RunLengths& runs = mask.runs();
  if (mask.has_runs() &&
      (std::accumulate(runs.counts().begin(), runs.counts().end(),
                       int64_t{0}) != int64_t{runs.height()} * runs.width() ||
       (sized &&
        (runs.width() != image.width() || runs.height() != image.height())))) {
    mask.clear_runs();
    changed = true;
  }
  if (mask.polygons().empty() && mask.runs().counts().empty())
    object.clear_mask();
  return changed;
}

}  // namespace

absl::Status CheckLimits(const roidb::Roidb& roidb) {
  for (const roidb::Image& image : roidb.images()) {
    FRCNN_REQUIRE(image.objects_size() <= kMaxObjectsPerImage, NameOf(image),
                  " has ", image.objects_size(), " objects, over the limit of ",
                  kMaxObjectsPerImage);
    for (const roidb::Object& object : image.objects()) {
      const roidb::Box& box = object.box();
      FRCNN_REQUIRE(
          object.label() >= 1 && object.label() <= roidb.categories_size(),
          NameOf(image), " has an object with the unknown label ",
          object.label());
      FRCNN_REQUIRE(std::isfinite(box.x1() + box.y1() + box.x2() + box.y2()),
                    NameOf(image), " has a box that is not finite");
      FRCNN_REQUIRE(object.keypoints_size() % 3 == 0 &&
                        std::ranges::all_of(
                            object.keypoints(),
                            [](float value) { return std::isfinite(value); }),
                    NameOf(image),
                    " has keypoints that are not triples of finite numbers");
    }
  }
  return absl::OkStatus();
}

void RepairObjects(roidb::Roidb& roidb, Findings& findings) {
  if (!CheckConvention(roidb, findings)) return;
  const int64_t count = CountObjects(roidb);
  Tally dropped, clipped, masks;
  int64_t inverted = 0, outside = 0;
  for (roidb::Image& image : *roidb.mutable_images()) {
    EraseIf(*image.mutable_objects(), [&](const roidb::Object& object) {
      const roidb::Box& box = object.box();
      if (!IsEmpty(Clipped(box, image))) return false;
      dropped.AddFile(NameOf(image), Describe(roidb, object));
      inverted += box.x2() < box.x1() || box.y2() < box.y1();
      outside += !IsEmpty(box);
      return true;
    });
    for (roidb::Object& object : *image.mutable_objects()) {
      roidb::Box& box = *object.mutable_box();
      const roidb::Box inside = Clipped(box, image);
      // Less than this is rounding.
      constexpr double kNoticeable = 0.01;
      if (std::max({inside.x1() - box.x1(), inside.y1() - box.y1(),
                    box.x2() - inside.x2(), box.y2() - inside.y2()}) >
          kNoticeable) {
        clipped.AddFile(NameOf(image));
      }
      box = inside;
      if (RepairMask(image, object)) masks.AddFile(NameOf(image));
    }
  }
  if (OverFivePercent(dropped.count(), count)) {
    dropped.Refuse(
        absl::StrCat(
            dropped.count(), " of ", Counted(count, "box"),
            " are empty, inverted or outside their image, which is over 5%"),
        2 * inverted >= dropped.count() ? "Most likely sizes were given for "
                                          "corners, or the corners are swapped"
        : 2 * outside >= dropped.count()
            ? "Most likely the labels are for images of another size"
            : "Most likely points or lines were saved as boxes",
        findings);
  } else {
    dropped.Report("Dropped", "box", "with no area inside the image",
                   "Redraw or delete them", findings);
  }
  clipped.Report("Clipped", "box", "at the image's edge", "None is needed",
                 findings);
  masks.Report(
      "Dropped an impossible polygon or mask from", "object",
      "and kept the box",
      "Give polygons three or more points, and masks their image's size",
      findings);
}

void RepairKeypoints(roidb::Roidb& roidb, Findings& findings) {
  Tally miscounted, edges;
  for (roidb::Image& image : *roidb.mutable_images()) {
    for (roidb::Object& object : *image.mutable_objects()) {
      const int count = object.keypoints_size() / 3;
      roidb::Category& category = *roidb.mutable_categories(object.label() - 1);
      if (count == 0 || count == category.keypoint_names_size()) continue;
      if (CountLabelledKeypoints(object) == 0) {
        object.clear_keypoints();
      } else if (category.keypoint_names().empty()) {
        for (int k = 1; k <= count; ++k)
          category.add_keypoint_names(absl::StrCat(k));
      } else {
        miscounted.AddFile(
            NameOf(image),
            absl::StrCat(count, " where ", category.name(), " has ",
                         category.keypoint_names_size()));
      }
    }
  }
  for (roidb::Category& category : *roidb.mutable_categories()) {
    const auto known = [&](int k) {
      return k >= 0 && k < category.keypoint_names_size();
    };
    std::vector<int> kept;
    for (int i = 0; i + 1 < category.skeleton_size(); i += 2) {
      const auto edge = category.skeleton().begin() + i;
      if (std::all_of(edge, edge + 2, known)) {
        kept.insert(kept.end(), edge, edge + 2);
      } else {
        edges.Add(category.name());
      }
    }
    category.mutable_skeleton()->Assign(kept.begin(), kept.end());
  }
  miscounted.Refuse(absl::StrCat("the number of keypoints is wrong in ",
                                 Counted(miscounted.count(), "object")),
                    "Give every keypoint of the class, with 0, 0, 0 for one "
                    "that is not labelled",
                    findings);
  edges.Report("Dropped", "skeleton edge", "to a keypoint that the class lacks",
               "Count keypoints from 1", findings);
}

void CheckVideos(const roidb::Roidb& roidb, Findings& findings) {
  Tally gaps, repeated;
  for (const Sequence& sequence : Sequences(roidb)) {
    const roidb::Image* before = nullptr;
    for (const int index : sequence.images) {
      const roidb::Image& image = roidb.images(index);
      if (before != nullptr && image.frame() - 1 > before->frame())
        gaps.AddFile(NameOf(image),
                     absl::StrCat("after ",
                                  Counted(image.frame() - before->frame() - 1,
                                          "missing frame"),
                                  " of ", sequence.name));
      before = &image;
      absl::flat_hash_set<std::pair<int, int64_t>> tracks;
      for (const roidb::Object& object : image.objects()) {
        if (object.has_track() && !object.crowd() &&
            !tracks.emplace(object.label(), object.track()).second)
          repeated.AddFile(NameOf(image),
                           absl::StrCat("track ", object.track()));
      }
    }
  }
  gaps.Report("Found", "gap", "in the frames of videos",
              "List every frame, labelled or not, for clips to span them",
              findings);
  repeated.Report("Kept", "object", "whose track is in its frame twice",
                  "Give each object a track of its own", findings);
}

int RemoveUncheckedImages(roidb::Roidb& roidb) {
  return EraseIf(*roidb.mutable_images(), [](const roidb::Image& image) {
    return !image.has_content_hash();
  });
}

}  // namespace frcnn
