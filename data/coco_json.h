// The syntax of COCO's files. coco.h and coco_results.h resolve their ids.

#ifndef FRCNN_DATA_COCO_JSON_H_
#define FRCNN_DATA_COCO_JSON_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// An annotation or a result.
struct CocoEntry {
  // As IdText gives them.
  std::string image_id;
  std::string category_id;
  // Without a label. A missing box is the extent of the mask, or else of the
  // keypoints. A missing area is the product of the sides as written; with no
  // box either, it is that of the runs, or else of the extent.
  std::unique_ptr<roidb::Object> object = std::make_unique<roidb::Object>();
};

struct CocoFile {
  // Images without objects, and categories, in the file's order.
  roidb::Roidb roidb;
  // In the file's order, in runs that were read in parallel.
  std::vector<std::vector<CocoEntry>> annotations;
  // By image id, where the file gives them.
  absl::flat_hash_map<std::string, int64_t> frame_ids;
};

// Errors name the file and the line.
absl::StatusOr<CocoFile> ParseCocoFile(const std::filesystem::path& path);
// Hands over one result at a time, since proposals come in millions.
absl::Status ParseCocoResults(const std::filesystem::path& path,
                              absl::FunctionRef<void(CocoEntry)> take);

// `text` and `id` as JSON values.
std::string JsonString(std::string_view text);
std::string IdJson(const roidb::Id& id);

}  // namespace frcnn

#endif  // FRCNN_DATA_COCO_JSON_H_
