#include "frcnn/data/source.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/data/classes.h"
#include "frcnn/data/coco.h"
#include "frcnn/data/image_finder.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/records.h"
#include "frcnn/data/validate.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

std::string_view FormatName(Format format) {
  return format == Format::kVoc    ? "Pascal VOC"
         : format == Format::kCoco ? "COCO"
                                   : "roidb";
}

std::string Summary(const roidb::Roidb& roidb) {
  return absl::StrCat(Counted(roidb.images_size(), "image"), ", ",
                      Counted(CountObjects(roidb), "object"), ", ",
                      Counted(roidb.categories_size(), "class"));
}

absl::StatusOr<roidb::Roidb> ReadSavedRoidb(const fs::path& path) {
  FRCNN_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  roidb::Roidb roidb;
  FRCNN_REQUIRE(roidb.ParseFromString(bytes) && !roidb.images().empty(),
                path.string(), " is damaged, or is not a saved roidb");
  for (roidb::Image& image : *roidb.mutable_images()) {
    if (!image.has_encoded())
      image.set_path((path.parent_path() / image.path()).native());
  }
  return roidb;
}

// Several files make one split only as a folder of them, such as one for each
// video.
absl::Status CheckOneSet(const std::vector<fs::path>& files) {
  const fs::path folder = files[0].parent_path();
  Tally names;
  for (const fs::path& file : files) names.Add(file.native());
  FRCNN_REQUIRE(files.size() == 1 ||
                    (!SplitKind(folder.filename().native()).empty() &&
                     std::ranges::all_of(files,
                                         [&](const fs::path& file) {
                                           return file.parent_path() == folder;
                                         })),
                "found ", files.size(),
                " COCO files; pass the one to use: ", names.Examples());
  return absl::OkStatus();
}

absl::StatusOr<roidb::Roidb> ReadCocoSplit(const Layout& layout,
                                           const Split& split, bool need_images,
                                           std::vector<std::string>& notes) {
  FRCNN_RETURN_IF_ERROR(CheckOneSet(split.files));
  roidb::Roidb all;
  std::vector<const fs::path*> annotations;
  absl::flat_hash_map<std::string, const fs::path*> file_by_id;
  for (const fs::path& file : split.files) {
    FRCNN_ASSIGN_OR_RETURN(roidb::Roidb part, ReadCoco(file, notes));
    RemoveNamesakes(part, /*merge_used=*/need_images, notes);
    if (all.categories().empty()) {
      *all.mutable_categories() = part.categories();
    } else {
      UnifyClasses(all, part);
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
  if (need_images) FRCNN_RETURN_IF_ERROR(FindImages(layout, annotations, all));
  return all;
}

}  // namespace

absl::StatusOr<Source> Source::Open(const std::string& path,
                                    const ReadOptions& options,
                                    const ShapesOptions& shapes) {
  Source source;
  source.options_ = options;
  std::error_code error;
  if (const auto built_in =
          BuiltInShapes(path.empty() ? "shapes" : path, shapes);
      built_in && !fs::exists(path, error)) {
    source.shapes_ = *built_in;
    source.name_ = "the built-in shapes";
    return source;
  }
  source.name_ = path;
  FRCNN_ASSIGN_OR_RETURN(source.layout_, FindLayout(path));
  return source;
}

std::string Source::Name(const std::string& split) const {
  return split.empty() ? name_
                       : absl::StrCat("split \"", split, "\" of ", name_);
}

std::vector<std::string> Source::Splits() const {
  if (!layout_) return {"train", "val"};
  std::vector<std::string> names;
  for (const auto& [name, split] : layout_->splits) names.push_back(name);
  return names;
}

absl::StatusOr<LoadedSplit> Source::Load(const std::string& split,
                                         bool need_images,
                                         std::vector<std::string>& notes) {
  LoadedSplit loaded;
  roidb::Roidb& roidb = loaded.roidb;
  if (!layout_) {
    FRCNN_ASSIGN_OR_RETURN(
        roidb, GenerateShapes(shapes_, split == "train" ? ShapesSplit::kTrain
                                                        : ShapesSplit::kVal));
    notes.push_back(
        absl::StrCat("Generated ", Name(split), ": ", Summary(roidb)));
    return loaded;
  }
  const Layout& layout = *layout_;
  const Split& files = layout.splits.at(split);
  std::vector<std::string> details = files.notes;
  FRCNN_ASSIGN_OR_RETURN(roidb, Read(layout, files, need_images, details));
  notes.push_back(absl::StrCat("Read ", Name(split), " (",
                               FormatName(layout.format),
                               "): ", Summary(roidb)));
  notes.insert(notes.end(), details.begin(), details.end());

  FRCNN_RETURN_IF_ERROR(WithContext(CheckLimits(roidb), Name(split)));
  if (need_images) {
    const absl::StatusOr<int> left_out = CheckImages(roidb, notes);
    FRCNN_RETURN_IF_ERROR(WithContext(left_out.status(), Name(split)));
    loaded.images_left_out = *left_out;
  }
  // pycocotools scores against COCO's boxes as they are written.
  if (need_images || layout.format == Format::kVoc) {
    FRCNN_RETURN_IF_ERROR(
        WithContext(RepairObjects(roidb, notes), Name(split)));
  }
  return loaded;
}

absl::StatusOr<roidb::Roidb> Source::Read(const Layout& layout,
                                          const Split& split, bool need_images,
                                          std::vector<std::string>& notes) {
  if (layout.format == Format::kVoc)
    return ReadVocSplit(layout, split, need_images, notes);
  if (layout.format == Format::kCoco)
    return ReadCocoSplit(layout, split, need_images, notes);
  return ReadSavedRoidb(split.files[0]);
}

absl::StatusOr<roidb::Roidb> Source::ReadVocSplit(
    const Layout& layout, const Split& split, bool need_images,
    std::vector<std::string>& notes) {
  if (!voc_) {
    FRCNN_ASSIGN_OR_RETURN(VocSet set, ReadVoc(layout.files, options_));
    notes.push_back(absl::StrCat(
        "Boxes count pixels from ", set.origin,
        options_.voc_origin ? ""
        : set.origin == 0   ? ", as some start at 0 (--voc_origin sets this)"
                          : ", as none starts at 0 (--voc_origin sets this)"));
    voc_ = std::move(set);
  }
  absl::flat_hash_set<std::string_view> wanted;
  absl::flat_hash_map<std::string, int> stem_uses;
  for (const fs::path& file : split.files) {
    if (wanted.insert(file.native()).second) ++stem_uses[file.stem().native()];
  }
  roidb::Roidb roidb;
  *roidb.mutable_categories() = voc_->roidb.categories();
  std::vector<const fs::path*> annotations;
  for (int i = 0; i < std::ssize(layout.files); ++i) {
    const fs::path& file = layout.files[i];
    if (!wanted.contains(file.native())) continue;
    annotations.push_back(&file);
    roidb::Image& image = *roidb.add_images() = voc_->roidb.images(i);
    if (stem_uses[file.stem().native()] > 1) {
      image.mutable_id()->set_text(
          file.lexically_relative(layout.root).replace_extension().native());
    }
  }
  if (need_images)
    FRCNN_RETURN_IF_ERROR(FindImages(layout, annotations, roidb));
  return roidb;
}

}  // namespace frcnn
