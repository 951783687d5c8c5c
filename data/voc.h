// The reader of Pascal VOC annotation files.

#ifndef FRCNN_DATA_VOC_H_
#define FRCNN_DATA_VOC_H_

#include <filesystem>
#include <span>

#include "absl/status/statusor.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/read_options.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

struct VocSet {
  // One image for each file, with the file's stem as its id and `<filename>` as
  // its path. Categories are in order of name, with ids from 1.
  roidb::Roidb roidb;
  // The number of the first pixel, as given or found.
  int origin = 1;
};

// Reads `files` in parallel. VOC boxes include their last pixel, so with origin
// 1, xmin=1 and xmax=10 become 0 and 10. A box that is one point, as a stray
// click leaves, becomes an empty one. A file that cannot be read is an
// error or, given `findings`, a fatal problem there and an image with no
// objects.
absl::StatusOr<VocSet> ReadVoc(std::span<const std::filesystem::path> files,
                               const ReadOptions& options,
                               Findings* findings = nullptr);

// False only for well-formed XML whose root is not `<annotation>`, so that a
// broken annotation is reported rather than passed over.
bool MayBeVoc(const std::filesystem::path& file);

}  // namespace frcnn

#endif  // FRCNN_DATA_VOC_H_
