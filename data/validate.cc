#include "frcnn/data/validate.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/image.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/records.h"

namespace frcnn {
namespace {

bool OverFivePercent(int64_t part, int64_t whole) { return 20 * part > whole; }

std::string_view ShortName(const roidb::Image& image) {
  const std::string_view path =
      image.path().empty() ? image.id().text() : image.path();
  return path.substr(path.find_last_of("/\\") + 1);
}

// Returns how many it removed.
template <typename Record, typename Test>
int EraseIf(google::protobuf::RepeatedPtrField<Record>& records, Test test) {
  const int before = records.size();
  records.erase(std::remove_if(records.begin(), records.end(), test),
                records.end());
  return before - records.size();
}

// NotFound means that the file is missing.
absl::Status CheckImageRecord(roidb::Image& image) {
  std::string file;
  if (!image.has_encoded()) {
    FRCNN_ASSIGN_OR_RETURN(file, ReadFile(image.path()));
  }
  const std::string_view bytes = image.has_encoded() ? image.encoded() : file;
  FRCNN_ASSIGN_OR_RETURN(const ImageHeader header, CheckImage(bytes));
  const std::pair declared(image.width(), image.height());
  const std::pair stored(header.width, header.height);
  const std::pair rotated =
      header.SwapsSides() ? std::pair(header.height, header.width) : stored;
  if (declared == stored && declared != rotated)
    image.set_ignore_orientation(true);
  const auto [width, height] = image.ignore_orientation() ? stored : rotated;
  FRCNN_REQUIRE(image.width() == 0 || image.height() == 0 ||
                    declared == std::pair(width, height),
                "it is ", width, "x", height, ", but its labels are for ",
                image.width(), "x", image.height());
  image.set_width(width);
  image.set_height(height);
  image.set_content_hash(HashBytes(bytes));
  return absl::OkStatus();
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
absl::Status CheckConvention(const roidb::Roidb& roidb) {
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
  FRCNN_REQUIRE(count == 0 || in_first_pixels < count,
                "every box lies within 2 pixels of the top-left corner; "
                "coordinates must be in "
                "pixels, not in fractions of the image");
  FRCNN_REQUIRE(count < kEnoughToTell || valid_as_corners < count ||
                    !OverFivePercent(far_over_edge, count),
                far_over_edge, " of ", count,
                " boxes reach far outside their image, and all would fit if "
                "their widths and heights were "
                "corners; COCO's bbox is [x, y, width, height]");
  return absl::OkStatus();
}

// Returns whether it removed anything.
bool RepairMask(roidb::Object& object) {
  if (!object.has_mask()) return false;
  roidb::Mask& mask = *object.mutable_mask();
  bool changed =
      EraseIf(*mask.mutable_polygons(), [](const roidb::Polygon& ring) {
        return ring.points_size() < 6 || ring.points_size() % 2 != 0;
      }) > 0;
  const roidb::RunLengths& runs = mask.runs();
  if (std::accumulate(runs.counts().begin(), runs.counts().end(), int64_t{0}) !=
      int64_t{runs.height()} * runs.width()) {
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
    FRCNN_REQUIRE(image.objects_size() <= kMaxObjectsPerImage, ShortName(image),
                  " has ", image.objects_size(), " objects, over the limit of ",
                  kMaxObjectsPerImage);
    for (const roidb::Object& object : image.objects()) {
      const roidb::Box& box = object.box();
      FRCNN_REQUIRE(
          object.label() >= 1 && object.label() <= roidb.categories_size(),
          ShortName(image), " has an object with the unknown label ",
          object.label());
      FRCNN_REQUIRE(std::isfinite(box.x1() + box.y1() + box.x2() + box.y2()),
                    ShortName(image), " has a box that is not finite");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<int> CheckImages(roidb::Roidb& roidb,
                                std::vector<std::string>& notes) {
  const int count = roidb.images_size();
  std::vector<absl::Status> statuses(count);
  ParallelFor(count, [&](int64_t i) {
    statuses[i] = CheckImageRecord(*roidb.mutable_images(i));
  });

  Tally missing, unusable, unrotated, repeated;
  absl::flat_hash_set<std::string> paths;
  google::protobuf::RepeatedPtrField<roidb::Image> kept;
  for (int i = 0; i < count; ++i) {
    roidb::Image& image = *roidb.mutable_images(i);
    if (absl::IsNotFound(statuses[i])) {
      missing.Add(ShortName(image));
    } else if (!statuses[i].ok()) {
      unusable.Add(
          absl::StrCat(ShortName(image), " (", statuses[i].message(), ")"));
    } else {
      if (image.ignore_orientation()) unrotated.Add(ShortName(image));
      if (!image.has_encoded() && !paths.insert(image.path()).second)
        repeated.Add(ShortName(image));
      kept.Add(std::move(image));
    }
  }
  roidb.mutable_images()->Swap(&kept);
  const int left_out = count - roidb.images_size();
  FRCNN_REQUIRE(
      !OverFivePercent(left_out, count), left_out, " of ",
      Counted(count, "image"), " cannot be used, which is over 5%",
      missing.count() > 0 ? absl::StrCat(". ", missing.count(),
                                         " not found: ", missing.Examples())
                          : "",
      unusable.count() > 0 ? absl::StrCat(". ", unusable.count(),
                                          " unusable: ", unusable.Examples())
                           : "");
  missing.Report("Left out", "image", "that could not be found", notes);
  unusable.Report("Left out", "image", "that could not be used", notes);
  unrotated.Report("Ignored the EXIF rotation of", "image",
                   "labelled without it", notes);
  repeated.Report("Kept", "further annotation",
                  "of an image that already has one", notes);
  return left_out;
}

absl::Status RepairObjects(roidb::Roidb& roidb,
                           std::vector<std::string>& notes) {
  FRCNN_RETURN_IF_ERROR(CheckConvention(roidb));
  const int64_t count = CountObjects(roidb);
  Tally dropped, clipped, masks;
  int64_t inverted = 0, outside = 0;
  for (roidb::Image& image : *roidb.mutable_images()) {
    EraseIf(*image.mutable_objects(), [&](const roidb::Object& object) {
      const roidb::Box& box = object.box();
      if (!IsEmpty(Clipped(box, image))) return false;
      dropped.Add(ShortName(image));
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
        clipped.Add(ShortName(image));
      }
      box = inside;
      if (RepairMask(object)) masks.Add(ShortName(image));
    }
  }
  const std::string_view cause =
      2 * inverted >= dropped.count()
          ? "sizes were given for corners, or the corners are swapped"
      : 2 * outside >= dropped.count()
          ? "the labels are for images of another size"
          : "points or lines were saved as boxes";
  FRCNN_REQUIRE(
      !OverFivePercent(dropped.count(), count), dropped.count(), " of ",
      Counted(count, "box"),
      " are empty, inverted or outside their image, which is over 5% (",
      dropped.Examples(), "). Most likely ", cause);
  dropped.Report("Dropped", "box", "with no area inside the image", notes);
  clipped.Report("Clipped", "box", "at the image's edge", notes);
  masks.Report("Dropped an impossible polygon or mask from", "object",
               "and kept the box", notes);
  return absl::OkStatus();
}

}  // namespace frcnn
