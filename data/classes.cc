#include "frcnn/data/classes.h"

#include <algorithm>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"

namespace frcnn {
namespace {

using Categories = google::protobuf::RepeatedPtrField<roidb::Category>;

// Indexed by label.
std::vector<bool> UsedLabels(const roidb::Roidb& roidb) {
  std::vector<bool> used(roidb.categories_size() + 1);
  for (const roidb::Image& image : roidb.images()) {
    for (const roidb::Object& object : image.objects())
      used[object.label()] = true;
  }
  return used;
}

void ReplaceClasses(Categories categories, std::span<const int> labels,
                    roidb::Roidb& roidb) {
  *roidb.mutable_categories() = std::move(categories);
  for (roidb::Image& image : *roidb.mutable_images()) {
    for (roidb::Object& object : *image.mutable_objects())
      object.set_label(labels[object.label()]);
  }
}

// Gives `roidb` the classes of `all`, which include those that it uses.
void AdoptClasses(const roidb::Roidb& all, roidb::Roidb& roidb) {
  const std::vector<int> own_labels =
      MatchClasses(ClassNames(all), ClassNames(roidb));
  absl::flat_hash_set<std::string> ids;
  for (const roidb::Category& category : roidb.categories())
    ids.insert(IdText(category.id()));
  Categories categories = all.categories();
  int64_t spare_id = 0;
  for (int i = 0; i < categories.size(); ++i) {
    if (own_labels[i + 1] > 0) {
      categories[i] = roidb.categories(own_labels[i + 1] - 1);
      continue;
    }
    roidb::Id& id = *categories[i].mutable_id();
    while (!ids.insert(IdText(id)).second) id.set_number(++spare_id);
  }
  ReplaceClasses(std::move(categories),
                 MatchClasses(ClassNames(roidb), ClassNames(all)), roidb);
}

}  // namespace

std::vector<std::string> UsedClassNames(const roidb::Roidb& roidb) {
  const std::vector<bool> used = UsedLabels(roidb);
  std::vector<std::string> names;
  for (int i = 0; i < roidb.categories_size(); ++i) {
    if (used[i + 1]) names.push_back(roidb.categories(i).name());
  }
  return names;
}

void RemoveNamesakes(roidb::Roidb& roidb, bool merge_used, Findings& findings) {
  const std::vector<bool> used = UsedLabels(roidb);
  const std::vector<std::string> used_names = UsedClassNames(roidb);
  const std::vector<int> name_is_used =
      MatchClasses(ClassNames(roidb), used_names);
  Categories kept;
  absl::flat_hash_map<std::string, int> label_by_name;
  std::vector<int> labels(used.size());
  Tally merged;
  for (int label = 1; label < std::ssize(used); ++label) {
    const roidb::Category& category = roidb.categories(label - 1);
    int& namesake = label_by_name[category.name()];
    if (!used[label] && (name_is_used[label] > 0 || namesake > 0)) continue;
    if (namesake > 0 && merge_used) {
      merged.Add(category.name());
    } else {
      *kept.Add() = category;
      namesake = kept.size();
    }
    labels[label] = namesake;
  }
  merged.Report("Merged", "class", "into another of the same name",
                "Rename one, if they differ", findings);
  ReplaceClasses(std::move(kept), labels, roidb);
}

absl::Status UnifyClasses(roidb::Roidb& first, roidb::Roidb& second) {
  const std::vector<bool> used = UsedLabels(second);
  const std::vector<int> in_first =
      MatchClasses(ClassNames(second), ClassNames(first));
  roidb::Roidb all;
  *all.mutable_categories() = first.categories();
  for (int label = 1; label < std::ssize(used); ++label) {
    if (!used[label]) continue;
    const roidb::Category& category = second.categories(label - 1);
    if (in_first[label] == 0) {
      *all.add_categories() = category;
      continue;
    }
    const auto& own = category.keypoint_names();
    const auto& other = first.categories(in_first[label] - 1).keypoint_names();
    FRCNN_REQUIRE(
        own.empty() || other.empty() || std::ranges::equal(own, other),
        "the keypoints of \"", category.name(), "\" are ",
        absl::StrJoin(other, ", "), " in one file, but ",
        absl::StrJoin(own, ", "), " in another; they must agree, in order too");
  }
  AdoptClasses(all, first);
  AdoptClasses(all, second);
  return absl::OkStatus();
}

}  // namespace frcnn
