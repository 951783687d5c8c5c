#include "frcnn/data/dataset.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/data/classes.h"
#include "frcnn/data/hold_out.h"
#include "frcnn/data/layout.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/source.h"

namespace frcnn {
namespace {

using Hashes = absl::flat_hash_set<uint64_t>;

constexpr std::string_view kHeldOut = "held_out";

// The split called `name`, or else the only one of that kind.
std::optional<std::string> FindSplit(const Source& source,
                                     std::string_view name) {
  std::vector<std::string> splits = source.Splits();
  if (std::ranges::count(splits, name) > 0) return std::string(name);
  std::erase_if(splits, [&](const std::string& split) {
    return SplitKind(split) != name;
  });
  return splits.size() == 1 ? std::optional(splits[0]) : std::nullopt;
}

std::string DescribeSplits(const Source& source) {
  std::vector<std::string> splits = source.Splits();
  std::erase(splits, "");
  std::ranges::copy(source.Parts(), std::back_inserter(splits));
  return splits.empty() ? "it has no splits"
                        : absl::StrCat("it has ", absl::StrJoin(splits, ", "));
}

absl::StatusOr<std::string> NamedSplit(const Source& source,
                                       const std::string& name) {
  if (const std::optional<std::string> split = FindSplit(source, name))
    return *split;
  if (std::ranges::count(source.Parts(), name) > 0) return name;
  return absl::InvalidArgumentError(absl::StrCat(
      source.Name(), " has no split \"", name, "\"; ", DescribeSplits(source)));
}

absl::StatusOr<std::string> TrainingSplit(const Source& source,
                                          const std::string& name) {
  if (!name.empty()) return NamedSplit(source, name);
  const std::vector<std::string> splits = source.Splits();
  if (splits.size() == 1) return splits[0];
  for (const std::string_view kind : {"train", "trainval"}) {
    if (const std::optional<std::string> split = FindSplit(source, kind))
      return *split;
  }
  const auto for_scoring = [](const std::string& split) {
    return SplitKind(split) == "val" || SplitKind(split) == "test";
  };
  if (splits[0].empty() &&
      std::all_of(splits.begin() + 1, splits.end(), for_scoring))
    return "";
  return absl::InvalidArgumentError(
      absl::StrCat("choose a split of ", source.Name(), " with --split; ",
                   DescribeSplits(source)));
}

// The set's own split to validate on after training on `train_split`, if any.
std::optional<std::string> ValidationSplit(const Source& source,
                                           const std::string& train_split) {
  for (const std::string_view kind : {"val", "test"}) {
    if (kind == "val" && SplitKind(train_split) == "trainval") continue;
    if (std::optional<std::string> split = FindSplit(source, kind);
        split && *split != train_split)
      return split;
  }
  return std::nullopt;
}

absl::StatusOr<std::string> ScoringSplit(const Source& source,
                                         const std::string& name) {
  if (!name.empty()) return NamedSplit(source, name);
  absl::StatusOr<std::string> train_split = TrainingSplit(source, "");
  if (const auto split = ValidationSplit(source, train_split.value_or("")))
    return *split;
  return train_split;
}

absl::Status ValidateOnFifth(uint64_t seed, TrainingData& data) {
  FRCNN_ASSIGN_OR_RETURN(data.val, HoldOutFifth(seed, data.train));
  data.val_images_left_out = 0;
  const roidb::Image& first = data.val.images(0);
  const bool one_video = first.has_sequence() &&
                         first.sequence() == data.train.images(0).sequence();
  data.notes.push_back(absl::StrCat(
      "Training on ", Counted(data.train.images_size(), "image"),
      ", and validating on a held-out fifth: ", data.val.images_size(),
      one_video ? ", the end of the video"
      : first.has_sequence()
          ? absl::StrCat(", as whole videos such as ", first.sequence())
          : absl::StrCat(", drawn with seed ", seed)));
  return absl::OkStatus();
}

// Takes the validation images out of the training set, unless `keep_shared`.
// Returns false if that would leave nothing to train on.
bool SeparateImages(bool keep_shared, TrainingData& data) {
  Hashes hashes;
  for (const roidb::Image& image : data.val.images())
    hashes.insert(image.content_hash());
  Tally shared;
  bool any_left = false;
  for (const roidb::Image& image : data.train.images()) {
    if (hashes.contains(image.content_hash())) {
      shared.AddFile(image.path());
    } else if (!image.objects().empty()) {
      any_left = true;
    }
  }
  if (keep_shared) {
    shared.Report("Scores will be too good, since validation includes", "image",
                  "used for training", data.notes);
    return true;
  }
  if (!any_left) return false;
  ExtractImages(
      [&](const roidb::Image& image) {
        return hashes.contains(image.content_hash());
      },
      data.train);
  shared.Report("Left out", "training image", "that validation has too",
                data.notes);
  return true;
}

absl::Status MatchValidationClasses(TrainingData& data) {
  const std::vector<std::string> names = UsedClassNames(data.val);
  const std::vector<int> labels =
      MatchClasses(names, UsedClassNames(data.train));
  Tally untrained;
  for (size_t i = 0; i < names.size(); ++i) {
    if (labels[i + 1] == 0) untrained.Add(names[i]);
  }
  FRCNN_REQUIRE(untrained.count() < std::ssize(names),
                "no class of the validation images (", untrained.Examples(),
                ") occurs in the training images");
  untrained.Report("Validation has", "class", "with no training example",
                   data.notes);
  return UnifyClasses(data.train, data.val);
}

// Fills in `data.val`, once `data.train` is loaded.
absl::Status LoadValidation(const DatasetRequest& request, Source& source,
                            const std::string& train_split,
                            TrainingData& data) {
  const bool chosen = !request.val.empty() || !request.val_split.empty();
  std::optional<Source> other;
  std::optional<std::string> split;
  if (!request.val.empty()) {
    FRCNN_ASSIGN_OR_RETURN(
        other, Source::Open(request.val, request.read, request.shapes));
  } else if (request.val_split == kHeldOut) {
    return ValidateOnFifth(request.seed, data);
  }
  Source& val_source = other ? *other : source;
  if (chosen) {
    FRCNN_ASSIGN_OR_RETURN(split, ScoringSplit(val_source, request.val_split));
  } else {
    split = ValidationSplit(source, train_split);
  }
  if (!split) return ValidateOnFifth(request.seed, data);

  FRCNN_ASSIGN_OR_RETURN(
      LoadedSplit val,
      val_source.Load(*split, /*need_images=*/true, data.notes));
  data.val = std::move(val.roidb);
  data.val_images_left_out = val.images_left_out;
  const bool labelled = CountObjects(data.val) > 0;
  FRCNN_REQUIRE(labelled || !chosen, val_source.Name(*split),
                " has no objects to validate on");
  // Naming one video of the training split sets it aside.
  const bool set_aside = !other && *split != train_split &&
                         std::ranges::count(source.Parts(), *split) > 0;
  if (!labelled ||
      !SeparateImages(/*keep_shared=*/chosen && !set_aside, data)) {
    data.notes.push_back(
        absl::StrCat("Not validating on ", val_source.Name(*split), ": it has ",
                     labelled ? "all the training images" : "no objects"));
    return ValidateOnFifth(request.seed, data);
  }
  data.notes.push_back(
      absl::StrCat("Training on ", Counted(data.train.images_size(), "image"),
                   ", and validating on ", data.val.images_size(), " from ",
                   val_source.Name(*split)));
  return MatchValidationClasses(data);
}

}  // namespace

absl::StatusOr<TrainingData> LoadForTraining(const DatasetRequest& request) {
  const ProfiledPart profiled("reading data");
  FRCNN_ASSIGN_OR_RETURN(
      Source source, Source::Open(request.data, request.read, request.shapes));
  return LoadForTraining(request, source);
}

absl::StatusOr<TrainingData> LoadForTraining(const DatasetRequest& request,
                                             Source& source) {
  FRCNN_ASSIGN_OR_RETURN(const std::string split,
                         TrainingSplit(source, request.split));
  TrainingData data;
  FRCNN_ASSIGN_OR_RETURN(LoadedSplit train,
                         source.Load(split, /*need_images=*/true, data.notes));
  data.train = std::move(train.roidb);
  FRCNN_REQUIRE(CountObjects(data.train) > 0, source.Name(split),
                " has no objects to train on");
  FRCNN_RETURN_IF_ERROR(LoadValidation(request, source, split, data));
  return data;
}

absl::StatusOr<ScoringData> LoadForScoring(const ScoringRequest& request) {
  const ProfiledPart profiled("reading data");
  FRCNN_ASSIGN_OR_RETURN(
      Source source, Source::Open(request.data, request.read, request.shapes));
  const bool held_out =
      request.split == kHeldOut ||
      (request.split == "val" && source.Splits().size() == 1 &&
       !FindSplit(source, "val"));
  FRCNN_ASSIGN_OR_RETURN(const std::string split,
                         held_out ? TrainingSplit(source, "")
                                  : ScoringSplit(source, request.split));
  ScoringData data;
  FRCNN_ASSIGN_OR_RETURN(
      LoadedSplit loaded,
      source.Load(split, request.need_images || held_out, data.notes));
  if (held_out) {
    FRCNN_ASSIGN_OR_RETURN(data.roidb,
                           HoldOutFifth(request.seed, loaded.roidb));
    data.notes.push_back(
        absl::StrCat("Scoring the held-out fifth: ",
                     Counted(data.roidb.images_size(), "image"),
                     ", drawn with seed ", request.seed));
    return data;
  }
  data.roidb = std::move(loaded.roidb);
  data.images_left_out = loaded.images_left_out;
  if (!request.split.empty()) return data;
  if (split != TrainingSplit(source, "").value_or("")) {
    data.notes.push_back(absl::StrCat("Scoring split \"", split,
                                      "\", which training validates on by "
                                      "default (--split chooses another)"));
  } else if (request.need_images) {
    data.notes.push_back(absl::StrCat(
        "Scoring every image. If the model was trained on these, --split=",
        kHeldOut, " scores only the fifth that it did not see"));
  }
  return data;
}

}  // namespace frcnn
