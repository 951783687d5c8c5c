// For the formats with a file for each image, and no list of classes.

#ifndef FRCNN_DATA_NAMED_LABELS_H_
#define FRCNN_DATA_NAMED_LABELS_H_

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/read_options.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// An image whose objects have no labels yet.
struct Annotation {
  roidb::Image image;
  // One for each object.
  std::vector<std::string> class_names;
};

// Parses `files` in parallel. Each image has its file's stem as its id, and
// categories are in order of name, with ids from 1. A file that cannot be read
// is a fatal problem, and gives an image with no objects.
absl::StatusOr<roidb::Roidb> ReadAnnotations(
    std::span<const std::filesystem::path> files,
    absl::FunctionRef<absl::Status(std::string_view text, Annotation&)> parse,
    ClassCase class_case, Findings& findings);

}  // namespace frcnn

#endif  // FRCNN_DATA_NAMED_LABELS_H_
