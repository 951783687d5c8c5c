#include "frcnn/data/survey.h"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "frcnn/base/status.h"
#include "frcnn/data/keypoints.h"
#include "frcnn/data/layout.h"
#include "frcnn/data/source.h"

namespace frcnn {
namespace {

class Counter {
 public:
  // Passes over the images that it has counted before. Returns whether there
  // were others.
  bool Add(const roidb::Roidb& roidb) {
    const int64_t before = counts_.images;
    for (const roidb::Category& category : roidb.categories())
      counts_.classes[category.name()];
    for (const roidb::Image& image : roidb.images()) {
      if (images_.emplace(image.path(), IdText(image.id())).second)
        Add(roidb, image);
    }
    return counts_.images > before;
  }

  const LabelCounts& counts() const { return counts_; }

 private:
  void Add(const roidb::Roidb& roidb, const roidb::Image& image) {
    ++counts_.images;
    counts_.videos +=
        image.has_sequence() && videos_.insert(image.sequence()).second;
    for (const roidb::Object& object : image.objects()) {
      ++counts_.objects;
      ++counts_.classes[roidb.categories(object.label() - 1).name()];
      counts_.masks += object.has_mask();
      counts_.keypoints += CountLabelledKeypoints(object) > 0;
      counts_.ignored += object.crowd() || object.difficult();
      counts_.tracks +=
          object.has_track() &&
          tracks_.emplace(image.sequence(), object.track()).second;
    }
  }

  LabelCounts counts_;
  absl::flat_hash_set<std::pair<std::string, std::string>> images_;
  absl::flat_hash_set<std::string> videos_;
  absl::flat_hash_set<std::pair<std::string, int64_t>> tracks_;
};

void FindRepeatedBoxes(const roidb::Roidb& roidb, Findings& findings) {
  Tally repeated;
  for (const roidb::Image& image : roidb.images()) {
    absl::flat_hash_set<std::tuple<int, double, double, double, double>> boxes;
    for (const roidb::Object& object : image.objects()) {
      const roidb::Box& box = object.box();
      if (!boxes.emplace(object.label(), box.x1(), box.y1(), box.x2(), box.y2())
               .second)
        repeated.AddFile(image.path(),
                         roidb.categories(object.label() - 1).name());
    }
  }
  repeated.Report("Kept", "box", "with the class and corners of another",
                  "Delete the copies, which score as misses", findings);
}

// Finds pictures with the same bytes, whatever their names.
class CopyFinder {
 public:
  void Add(const std::string& split, const roidb::Roidb& roidb) {
    for (const roidb::Image& image : roidb.images()) {
      const auto [first, added] =
          first_.try_emplace(image.content_hash(), split, image.path());
      if (added) continue;
      const auto& [other_split, other_path] = first->second;
      if (other_split == split) {
        // A video may stand still.
        if (!image.has_sequence())
          within_.AddFile(image.path(), "same as " + other_path);
      } else if (SplitKind(split) != "trainval" ||
                 SplitKind(other_split) == "test") {
        across_.AddFile(image.path(),
                        absl::StrCat("in \"", split, "\"; \"", other_split,
                                     "\" has it as ", other_path));
      }
    }
  }

  void Report(Findings& findings) const {
    across_.Report("Found", "image", "in more than one split",
                   "Keep each in one split, or scores will be too good",
                   findings);
    within_.Report(
        "Kept", "image", "with the same bytes as another of its split",
        "Delete the copies, unless they should weigh twice", findings);
  }

 private:
  absl::flat_hash_map<uint64_t, std::pair<std::string, std::string>> first_;
  Tally across_, within_;
};

class Surveyor {
 public:
  // `name` is what the survey calls `split`. Returns the split, if it is
  // usable.
  std::optional<roidb::Roidb> AddSplit(Source& source, const std::string& split,
                                       const std::string& name) {
    Findings findings;
    absl::StatusOr<roidb::Roidb> roidb =
        source.Read(split, /*need_images=*/true, findings);
    if (!roidb.ok()) {
      AddFailure(name, roidb.status());
      return std::nullopt;
    }
    Counter counter;
    counter.Add(*roidb);
    const bool any_new = total_.Add(*roidb);
    source.Validate(*roidb, /*need_images=*/true, findings);
    FindRepeatedBoxes(*roidb, findings);
    survey_.splits.push_back(
        {name, counter.counts(), roidb->images_size(), CountObjects(*roidb)});
    const bool usable = findings.status().ok();
    if (any_new || SplitKind(split) != "trainval") {
      copies_.Add(name, *roidb);
      Keep(name, std::move(findings));
    }
    return usable ? std::optional(*std::move(roidb)) : std::nullopt;
  }

  // Unless a fatal problem has said as much.
  void AddFailure(const std::string& split, const absl::Status& status) {
    const bool known = std::ranges::any_of(
        survey_.problems, [&](const SurveyedProblem& found) {
          return found.problem.fatal &&
                 absl::StrContains(status.message(), found.problem.Line());
        });
    if (!known)
      survey_.problems.push_back(
          {split, {.summary = std::string(status.message()), .fatal = true}});
  }

  absl::Status Run(const DatasetRequest& request) {
    FRCNN_ASSIGN_OR_RETURN(
        Source source,
        Source::Open(request.data, request.read, request.shapes));
    survey_.format = source.FormatName();
    std::vector<std::string> splits = source.Splits();
    // A trainval split usually repeats two others, and their problems.
    std::ranges::stable_sort(splits, {}, [](const std::string& split) {
      return SplitKind(split) == "trainval";
    });
    for (const std::string& split : splits) {
      std::optional<roidb::Roidb> roidb = AddSplit(source, split, split);
      if (!roidb) continue;
      roidb::File::Split& saved = *survey_.usable.add_splits();
      saved.set_name(split);
      *saved.mutable_roidb() = *std::move(roidb);
    }
    if (!request.val.empty()) {
      FRCNN_ASSIGN_OR_RETURN(
          Source other,
          Source::Open(request.val, request.read, request.shapes));
      for (const std::string& split : other.Splits())
        AddSplit(other, split, other.Name(split));
    }
    FRCNN_ASSIGN_OR_RETURN(survey_.training, LoadForTraining(request, source));
    return absl::OkStatus();
  }

  Survey Finish(const absl::Status& verdict) && {
    if (!verdict.ok()) AddFailure("", verdict);
    survey_.verdict = verdict;
    Findings findings;
    copies_.Report(findings);
    Keep("", std::move(findings));
    survey_.counts = total_.counts();
    return std::move(survey_);
  }

 private:
  // What several splits say alike is kept once.
  void Keep(const std::string& split, Findings findings) {
    for (Problem& problem : findings.problems) {
      std::erase(findings.notes, problem.Line());
      const auto same = std::ranges::find_if(
          survey_.problems, [&](const SurveyedProblem& found) {
            return found.problem.summary == problem.summary &&
                   found.problem.cases == problem.cases;
          });
      if (same == survey_.problems.end()) {
        survey_.problems.push_back({split, std::move(problem)});
      } else {
        same->split.clear();
      }
    }
    for (std::string& note : findings.notes) {
      if (std::ranges::count(survey_.notes, note) == 0)
        survey_.notes.push_back(std::move(note));
    }
  }

  Survey survey_;
  Counter total_;
  CopyFinder copies_;
};

}  // namespace

Survey SurveyDataset(const DatasetRequest& request) {
  Surveyor surveyor;
  const absl::Status verdict = surveyor.Run(request);
  return std::move(surveyor).Finish(verdict);
}

}  // namespace frcnn
