#include "frcnn/data/coco.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "frcnn/base/status.h"
#include "frcnn/data/coco_json.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/records.h"

namespace frcnn {
namespace {

using IndexById = absl::flat_hash_map<std::string, int>;

template <typename Records>
absl::StatusOr<IndexById> Index(const Records& records, std::string_view what) {
  IndexById index;
  for (int i = 0; i < records.size(); ++i) {
    const std::string id = IdText(records[i].id());
    FRCNN_REQUIRE(index.emplace(id, i).second, what, " have the id ", id);
  }
  return index;
}

auto SortKey(const roidb::Id& id) {
  return std::tuple(id.value_case(), id.number(), std::string_view(id.text()),
                    id.other_number().size(),
                    std::string_view(id.other_number()));
}

// Counts each sequence's frames from its least frame_id, or else in order.
absl::Status NumberFrames(CocoFile& file) {
  absl::flat_hash_map<std::string,
                      std::vector<std::pair<int64_t, roidb::Image*>>>
      sequences;
  for (roidb::Image& image : *file.roidb.mutable_images()) {
    if (!image.has_sequence()) continue;
    auto& frames = sequences[image.sequence()];
    const auto id = file.frame_ids.find(IdText(image.id()));
    frames.emplace_back(
        id == file.frame_ids.end() ? std::ssize(frames) : id->second, &image);
  }
  for (const auto& [name, frames] : sequences) {
    const uint64_t least = std::ranges::min(frames).first;
    for (const auto& [id, image] : frames) {
      FRCNN_REQUIRE(id - least <= INT32_MAX, "the frame_id ", id,
                    " is too far from the others of the video ", name);
      image->set_frame(static_cast<int>(id - least));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<roidb::Roidb> ReadCoco(const std::filesystem::path& path,
                                      std::vector<std::string>& notes) {
  Findings findings;
  absl::StatusOr<roidb::Roidb> roidb = ReadCoco(path, findings);
  notes.insert(notes.end(), findings.notes.begin(), findings.notes.end());
  return roidb;
}

absl::StatusOr<roidb::Roidb> ReadCoco(const std::filesystem::path& path,
                                      Findings& findings) {
  FRCNN_ASSIGN_OR_RETURN(CocoFile file, ParseCocoFile(path));
  auto& images = *file.roidb.mutable_images();
  std::sort(images.pointer_begin(), images.pointer_end(),
            [](const roidb::Image* a, const roidb::Image* b) {
              return SortKey(a->id()) < SortKey(b->id());
            });
  FRCNN_ASSIGN_OR_RETURN(const IndexById image_index,
                         Index(images, path.string() + ": two images"));
  FRCNN_ASSIGN_OR_RETURN(
      const IndexById category_index,
      Index(file.roidb.categories(), path.string() + ": two categories"));
  FRCNN_RETURN_IF_ERROR(WithContext(NumberFrames(file), path.native()));
  Tally strays;
  bool any_kept = false;
  for (CocoEntry& annotation : std::views::join(file.annotations)) {
    const auto image = image_index.find(annotation.image_id);
    if (image == image_index.end()) {
      strays.Add(annotation.image_id);
      continue;
    }
    const auto category = category_index.find(annotation.category_id);
    FRCNN_REQUIRE(category != category_index.end(), path.string(),
                  ": an annotation of image ", annotation.image_id,
                  " has the category_id ", annotation.category_id,
                  ", which \"categories\" does not list");
    annotation.object->set_label(category->second + 1);
    images[image->second].mutable_objects()->AddAllocated(
        annotation.object.release());
    any_kept = true;
  }
  FRCNN_REQUIRE(
      strays.count() == 0 || any_kept, path.string(),
      ": no annotation's image_id is in \"images\": ", strays.Examples());
  strays.Report("Left out", "annotation", "whose image_id is not in \"images\"",
                absl::StrCat("List their images in ", path.filename().string()),
                findings);
  return std::move(file.roidb);
}

}  // namespace frcnn
