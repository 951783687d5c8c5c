#include "frcnn/data/source.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>
#include <span>
#include <system_error>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "frcnn/base/status.h"
#include "frcnn/data/classes.h"
#include "frcnn/data/coco.h"
#include "frcnn/data/cvat.h"
#include "frcnn/data/find_layout.h"
#include "frcnn/data/image_finder.h"
#include "frcnn/data/labelme.h"
#include "frcnn/data/records.h"
#include "frcnn/data/roidb_file.h"
#include "frcnn/data/validate.h"
#include "frcnn/data/video/mot.h"
#include "frcnn/data/voc.h"
#include "frcnn/data/yolo.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

std::string Summary(const roidb::Roidb& roidb) {
  return absl::StrCat(Counted(roidb.images_size(), "image"), ", ",
                      Counted(CountObjects(roidb), "object"), ", ",
                      Counted(roidb.categories_size(), "class"));
}

std::vector<std::string> NamesIn(const std::map<std::string, Split>& splits) {
  const auto names = std::views::keys(splits);
  return {names.begin(), names.end()};
}

// Several files make one split only as a folder of them, such as one for
// each video.
absl::Status CheckOneSet(const std::vector<fs::path>& files,
                         std::string_view format) {
  const fs::path folder = files[0].parent_path();
  Tally names;
  for (const fs::path& file : files) names.Add(file.native());
  FRCNN_REQUIRE(files.size() == 1 ||
                    (!SplitKind(folder.filename().native()).empty() &&
                     std::ranges::all_of(files,
                                         [&](const fs::path& file) {
                                           return file.parent_path() == folder;
                                         })),
                "found ", files.size(), " ", format,
                " files; pass the one to use: ", names.Examples());
  return absl::OkStatus();
}

// For the formats in which a file has many images, and classes of its own.
absl::StatusOr<roidb::Roidb> ReadAndJoin(const Layout& layout,
                                         const Split& split, bool need_images,
                                         Findings& findings) {
  const bool mot = layout.format == Format::kMot;
  if (!mot)
    FRCNN_RETURN_IF_ERROR(
        CheckOneSet(split.files, NamesOf(layout.format).title));
  roidb::Roidb all;
  std::vector<const fs::path*> annotations;
  absl::flat_hash_map<std::string, const fs::path*> file_by_id;
  for (const fs::path& file : split.files) {
    FRCNN_ASSIGN_OR_RETURN(roidb::Roidb part,
                           mot ? ReadMotSequence(file, findings.notes)
                           : layout.format == Format::kCvat
                               ? ReadCvat(file, findings)
                               : ReadCoco(file, findings));
    RemoveNamesakes(part, /*merge_used=*/need_images, findings);
    if (all.categories().empty()) {
      *all.mutable_categories() = part.categories();
    } else {
      FRCNN_RETURN_IF_ERROR(
          WithContext(UnifyClasses(all, part), file.native()));
    }
    for (roidb::Image& image : *part.mutable_images()) {
      const auto [other, added] = file_by_id.emplace(IdText(image.id()), &file);
      FRCNN_REQUIRE(added, other->second->string(), " and ", file.string(),
                    " both have an image with the id ", other->first,
                    "; pass the file to use");
      annotations.push_back(&file);
      *all.add_images() = std::move(image);
    }
  }
  if (need_images && !mot)
    FRCNN_RETURN_IF_ERROR(FindImages(layout, annotations, all));
  return all;
}

// For the formats with a file for each image, and no list of classes.
absl::StatusOr<roidb::Roidb> ReadWhole(const Layout& layout,
                                       const ReadOptions& options,
                                       Findings& findings) {
  if (layout.format == Format::kLabelme)
    return ReadLabelme(layout.files, options.class_case, findings);
  FRCNN_ASSIGN_OR_RETURN(VocSet set, ReadVoc(layout.files, options, &findings));
  findings.notes.push_back(absl::StrCat(
      "Boxes count pixels from ", set.origin,
      options.voc_origin ? ""
      : set.origin == 0  ? ", as some start at 0 (--voc_origin sets this)"
                         : ", as none starts at 0 (--voc_origin sets this)"));
  return std::move(set.roidb);
}

// Image i is named after `*files[i]`. Namesakes get their folders too.
void TellIdsApart(std::span<const fs::path* const> files, const fs::path& root,
                  roidb::Roidb& roidb) {
  absl::flat_hash_map<std::string, int> uses;
  for (const roidb::Image& image : roidb.images()) ++uses[image.id().text()];
  for (int i = 0; i < roidb.images_size(); ++i) {
    roidb::Id& id = *roidb.mutable_images(i)->mutable_id();
    if (uses[id.text()] > 1)
      id.set_text(
          files[i]->lexically_relative(root).replace_extension().native());
  }
}

}  // namespace

absl::StatusOr<Source> Source::Open(const std::string& path,
                                    const ReadOptions& options,
                                    const ShapesOptions& shapes) {
  Source source(options);
  std::error_code error;
  if (const auto built_in =
          BuiltInShapes(path.empty() ? "shapes" : path, shapes);
      built_in && !fs::exists(path, error)) {
    source.shapes_ = *built_in;
    source.name_ = "the built-in shapes";
    return source;
  }
  source.name_ = path;
  FRCNN_ASSIGN_OR_RETURN(Layout layout, FindLayout(path, options.format));
  if (layout.format == Format::kRoidb) {
    FRCNN_ASSIGN_OR_RETURN(source.saved_, ReadRoidbFile(path));
    layout.splits.clear();
    for (const roidb::File::Split& split : source.saved_.splits())
      layout.splits[split.name()];
  }
  source.layout_ = std::move(layout);
  return source;
}

std::string Source::Name(const std::string& split) const {
  return split.empty() ? name_
                       : absl::StrCat("split \"", split, "\" of ", name_);
}

std::string_view Source::FormatName() const {
  return layout_ ? NamesOf(layout_->format).title : "generated";
}

std::vector<std::string> Source::Splits() const {
  if (!layout_) return {"train", "val"};
  return NamesIn(layout_->splits);
}

std::vector<std::string> Source::Parts() const {
  return layout_ ? NamesIn(layout_->parts) : std::vector<std::string>();
}

absl::StatusOr<LoadedSplit> Source::Load(const std::string& split,
                                         bool need_images,
                                         std::vector<std::string>& notes) {
  Findings findings;
  LoadedSplit loaded;
  FRCNN_ASSIGN_OR_RETURN(loaded.roidb, Read(split, need_images, findings));
  FRCNN_RETURN_IF_ERROR(WithContext(findings.status(), Name(split)));
  const std::string summary = Summary(loaded.roidb);
  loaded.images_left_out = Validate(loaded.roidb, need_images, findings);
  FRCNN_RETURN_IF_ERROR(WithContext(findings.status(), Name(split)));
  notes.push_back(layout_
                      ? absl::StrCat("Read ", Name(split), " (", FormatName(),
                                     "): ", summary)
                      : absl::StrCat("Generated ", Name(split), ": ", summary));
  // What holds for the whole set is said once.
  for (std::string& note : findings.notes) {
    if (std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
  }
  return loaded;
}

absl::StatusOr<roidb::Roidb> Source::Read(const std::string& split,
                                          bool need_images,
                                          Findings& findings) {
  if (!layout_)
    return GenerateShapes(
        shapes_, split == "train" ? ShapesSplit::kTrain : ShapesSplit::kVal);
  FRCNN_ASSIGN_OR_RETURN(roidb::Roidb roidb,
                         ReadFiles(*layout_, split, need_images, findings));
  FRCNN_RETURN_IF_ERROR(WithContext(CheckLimits(roidb), Name(split)));
  return roidb;
}

int Source::Validate(roidb::Roidb& roidb, bool need_images,
                     Findings& findings) {
  if (!layout_) return 0;
  // YOLO's boxes mean nothing without their pictures.
  need_images = need_images || layout_->format == Format::kYolo;
  if (need_images) checker_.Check(roidb, findings);
  // pycocotools and MOTChallenge score against the boxes as they are written.
  if (need_images ||
      (layout_->format != Format::kCoco && layout_->format != Format::kMot &&
       layout_->format != Format::kRoidb))
    RepairObjects(roidb, findings);
  if (!need_images) return 0;
  RepairKeypoints(roidb, findings);
  CheckVideos(roidb, findings);
  return RemoveUncheckedImages(roidb);
}

absl::StatusOr<roidb::Roidb> Source::ReadFiles(const Layout& layout,
                                               const std::string& name,
                                               bool need_images,
                                               Findings& findings) {
  const Split& split =
      (layout.splits.contains(name) ? layout.splits : layout.parts).at(name);
  findings.Append(split.findings);
  if (layout.format == Format::kVoc || layout.format == Format::kLabelme)
    return SelectFromWhole(layout, split, need_images, findings);
  if (layout.format == Format::kRoidb)
    return std::ranges::find(saved_.splits(), name, &roidb::File::Split::name)
        ->roidb();
  if (layout.format != Format::kYolo)
    return ReadAndJoin(layout, split, need_images, findings);
  FRCNN_ASSIGN_OR_RETURN(roidb::Roidb roidb,
                         ReadYolo(layout, split.files, checker_, findings));
  std::vector<const fs::path*> annotations;
  annotations.reserve(split.files.size());
  for (const fs::path& file : split.files) annotations.push_back(&file);
  TellIdsApart(annotations, layout.root, roidb);
  RemoveNamesakes(roidb, /*merge_used=*/true, findings);
  return roidb;
}

absl::StatusOr<roidb::Roidb> Source::SelectFromWhole(const Layout& layout,
                                                     const Split& split,
                                                     bool need_images,
                                                     Findings& findings) {
  if (!whole_) {
    FRCNN_ASSIGN_OR_RETURN(whole_,
                           ReadWhole(layout, options_, whole_findings_));
  }
  findings.Append(whole_findings_);
  absl::flat_hash_set<std::string_view> wanted;
  for (const fs::path& file : split.files) wanted.insert(file.native());
  roidb::Roidb roidb;
  *roidb.mutable_categories() = whole_->categories();
  std::vector<const fs::path*> annotations;
  for (int i = 0; i < std::ssize(layout.files); ++i) {
    if (!wanted.contains(layout.files[i].native())) continue;
    annotations.push_back(&layout.files[i]);
    *roidb.add_images() = whole_->images(i);
  }
  TellIdsApart(annotations, layout.root, roidb);
  if (need_images)
    FRCNN_RETURN_IF_ERROR(FindImages(layout, annotations, roidb));
  return roidb;
}

}  // namespace frcnn
