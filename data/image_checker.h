// Finds out, before any work starts, which images cannot be used.

#ifndef FRCNN_DATA_IMAGE_CHECKER_H_
#define FRCNN_DATA_IMAGE_CHECKER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "frcnn/data/image_file.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/read_options.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

struct ImageFacts {
  ImageHeader header;
  uint64_t content_hash = 0;
};

// Opens images in parallel, and each file once however often it is asked about.
class ImageChecker {
 public:
  explicit ImageChecker(const ImageProgress* progress = nullptr)
      : progress_(progress) {}

  // One for each image. NotFound means that its file is missing.
  std::vector<absl::StatusOr<ImageFacts>> Inspect(const roidb::Roidb& roidb);

  // Sets each image's size, content_hash and ignore_orientation. Those that are
  // missing, unreadable or not of their declared size are reported, and left
  // with no content_hash; over 5% of them is fatal.
  void Check(roidb::Roidb& roidb, Findings& findings);

 private:
  const ImageProgress* progress_;
  absl::flat_hash_map<std::string, absl::StatusOr<ImageFacts>> by_path_;
};

}  // namespace frcnn

#endif  // FRCNN_DATA_IMAGE_CHECKER_H_
