#include "frcnn/data/image_checker.h"

#include <algorithm>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/image.h"
#include "frcnn/data/records.h"
#include "frcnn/data/validate.h"

namespace frcnn {
namespace {

absl::StatusOr<ImageFacts> Open(const roidb::Image& image) {
  std::string file;
  if (!image.has_encoded()) {
    FRCNN_ASSIGN_OR_RETURN(file, ReadFile(image.path()));
  }
  const std::string_view bytes = image.has_encoded() ? image.encoded() : file;
  FRCNN_ASSIGN_OR_RETURN(const ImageHeader header, CheckImage(bytes));
  return ImageFacts{header, HashBytes(bytes)};
}

absl::Status Adopt(const ImageFacts& facts, roidb::Image& image) {
  const std::pair declared(image.width(), image.height());
  const std::pair stored(facts.header.width, facts.header.height);
  const std::pair shown = facts.header.ShownSize();
  if (declared == stored && declared != shown)
    image.set_ignore_orientation(true);
  const auto [width, height] = image.ignore_orientation() ? stored : shown;
  FRCNN_REQUIRE(image.width() == 0 || image.height() == 0 ||
                    declared == std::pair(width, height),
                "it is ", width, "x", height, ", but its labels are for ",
                image.width(), "x", image.height());
  image.set_width(width);
  image.set_height(height);
  image.set_content_hash(facts.content_hash);
  return absl::OkStatus();
}

}  // namespace

std::vector<absl::StatusOr<ImageFacts>> ImageChecker::Inspect(
    const roidb::Roidb& roidb) {
  const int count = roidb.images_size();
  std::vector<absl::StatusOr<ImageFacts>> facts(count);
  std::vector<int> unknown;
  for (int i = 0; i < count; ++i) {
    const auto known = by_path_.find(roidb.images(i).path());
    if (known == by_path_.end() || roidb.images(i).has_encoded()) {
      unknown.push_back(i);
    } else {
      facts[i] = known->second;
    }
  }
  const int64_t total = std::ssize(unknown);
  const int64_t round = int64_t{128} * ThreadCount();
  for (int64_t done = 0; done < total; done += round) {
    if (progress_ != nullptr && done > 0) (*progress_)(done, total);
    ParallelFor(std::min(round, total - done), [&](int64_t k) {
      const int i = unknown[done + k];
      facts[i] = Open(roidb.images(i));
    });
  }
  for (const int i : unknown) by_path_[roidb.images(i).path()] = facts[i];
  return facts;
}

void ImageChecker::Check(roidb::Roidb& roidb, Findings& findings) {
  const std::vector<absl::StatusOr<ImageFacts>> facts = Inspect(roidb);
  Tally missing, unusable, both, unrotated, repeated;
  absl::flat_hash_set<std::string_view> paths;
  for (int i = 0; i < roidb.images_size(); ++i) {
    roidb::Image& image = *roidb.mutable_images(i);
    image.clear_content_hash();
    const absl::Status status =
        facts[i].ok() ? Adopt(*facts[i], image) : facts[i].status();
    if (absl::IsNotFound(status)) {
      missing.AddFile(image.path());
      both.AddFile(image.path(), "not found");
    } else if (!status.ok()) {
      unusable.AddFile(image.path(), status.message());
      both.AddFile(image.path(), status.message());
    } else {
      if (image.ignore_orientation()) unrotated.AddFile(image.path());
      if (!image.has_encoded() && !paths.insert(image.path()).second)
        repeated.AddFile(image.path());
    }
  }
  constexpr std::string_view kFind =
      "Put the images in or beside the data set's folder";
  constexpr std::string_view kRestore =
      "Restore the files that were labelled, or label these";
  if (OverFivePercent(both.count(), roidb.images_size())) {
    both.Refuse(absl::StrCat(both.count(), " of ",
                             Counted(roidb.images_size(), "image"),
                             " cannot be used, which is over 5%"),
                missing.count() >= unusable.count() ? kFind : kRestore,
                findings);
  } else {
    missing.Report("Left out", "image", "that could not be found", kFind,
                   findings);
    unusable.Report("Left out", "image", "that could not be used", kRestore,
                    findings);
  }
  unrotated.Report("Ignored the EXIF rotation of", "image",
                   "labelled without it",
                   "See that the labels fit with `check --draw`", findings);
  repeated.Report(
      "Kept", "further annotation", "of an image that already has one",
      "Merge them, or each teaches that the other's objects are background",
      findings);
}

}  // namespace frcnn
