#ifndef FRCNN_DATA_FIND_LAYOUT_H_
#define FRCNN_DATA_FIND_LAYOUT_H_

#include <filesystem>
#include <optional>

#include "absl/status/statusor.h"
#include "frcnn/data/layout.h"

namespace frcnn {

// Works out the layout of a folder or a single annotation file. A folder with
// labels of several formats is an error, unless `format` chooses one.
absl::StatusOr<Layout> FindLayout(const std::filesystem::path& path,
                                  std::optional<Format> format);

}  // namespace frcnn

#endif  // FRCNN_DATA_FIND_LAYOUT_H_
