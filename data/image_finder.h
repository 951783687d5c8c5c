// Finds the image files that annotations mean, whatever paths they give.

#ifndef FRCNN_DATA_IMAGE_FINDER_H_
#define FRCNN_DATA_IMAGE_FINDER_H_

#include <filesystem>
#include <span>

#include "absl/status/status.h"
#include "frcnn/data/layout.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// Replaces the path of each image of `roidb`, which `*annotations[i]` gave,
// with its file's. Looks under `layout.root` or, if none is there, in the image
// folders of the two folders above. An image that is not found gets a path that
// does not exist. Two files that fit equally well are an error.
absl::Status FindImages(
    const Layout& layout,
    std::span<const std::filesystem::path* const> annotations,
    roidb::Roidb& roidb);

}  // namespace frcnn

#endif  // FRCNN_DATA_IMAGE_FINDER_H_
