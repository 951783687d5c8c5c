#include "frcnn/data/named_labels.h"

#include <clocale>
#include <cwctype>
#include <map>
#include <utility>

#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "pugixml.hpp"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

std::wstring FoldCase(const std::string& name) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::wstring folded = pugi::as_wide(name);
  for (wchar_t& letter : folded)
    letter = unicode ? towlower_l(letter, unicode) : std::towlower(letter);
  return folded;
}

// Adds the categories to `roidb`, and returns the label of each spelling.
// Merged spellings take the commonest.
absl::StatusOr<std::map<std::string, int>> ListClasses(
    std::span<const fs::path> files, std::span<const Annotation> annotations,
    ClassCase class_case, roidb::Roidb& roidb) {
  struct Use {
    int64_t count = 0;
    size_t file = 0;
  };
  std::map<std::string, Use> uses;
  for (size_t i = 0; i < files.size(); ++i) {
    for (const std::string& name : annotations[i].class_names) {
      ++uses.try_emplace(name, Use{.file = i}).first->second.count;
    }
  }
  std::map<std::wstring, std::string> commonest;
  for (const auto& [name, use] : uses) {
    std::string& rival =
        commonest.try_emplace(FoldCase(name), name).first->second;
    FRCNN_REQUIRE(
        rival == name || class_case != ClassCase::kRefuse, "the classes \"",
        rival, "\" (in ", files[uses.at(rival).file].string(), ") and \"", name,
        "\" (in ", files[use.file].string(),
        ") differ only by case; pass --class_case=merge or --class_case=keep");
    if (use.count > uses.at(rival).count) rival = name;
  }
  std::map<std::string, int> labels;
  for (const auto& [name, use] : uses) {
    if (class_case == ClassCase::kMerge && commonest.at(FoldCase(name)) != name)
      continue;
    roidb::Category& category = *roidb.add_categories();
    category.set_name(name);
    category.mutable_id()->set_number(roidb.categories_size());
    labels[name] = roidb.categories_size();
  }
  for (const auto& [name, use] : uses)
    labels.emplace(name, labels.at(commonest.at(FoldCase(name))));
  return labels;
}

}  // namespace

absl::StatusOr<roidb::Roidb> ReadAnnotations(
    std::span<const fs::path> files,
    absl::FunctionRef<absl::Status(std::string_view text, Annotation&)> parse,
    ClassCase class_case, Findings& findings) {
  std::vector<Annotation> annotations(files.size());
  std::vector<absl::Status> statuses(files.size());
  ParallelFor(std::ssize(files), [&](int64_t i) {
    const absl::StatusOr<std::string> text = ReadFile(files[i]);
    statuses[i] = text.ok() ? parse(*text, annotations[i]) : text.status();
    if (!statuses[i].ok()) annotations[i] = {};
    annotations[i].image.mutable_id()->set_text(files[i].stem().native());
  });
  RefuseUnreadable(files, statuses, findings);
  roidb::Roidb roidb;
  FRCNN_ASSIGN_OR_RETURN(const auto labels,
                         ListClasses(files, annotations, class_case, roidb));
  for (Annotation& annotation : annotations) {
    for (int i = 0; i < annotation.image.objects_size(); ++i)
      annotation.image.mutable_objects(i)->set_label(
          labels.at(annotation.class_names[i]));
    *roidb.add_images() = std::move(annotation.image);
  }
  return roidb;
}

}  // namespace frcnn
