#ifndef FRCNN_DATA_VIDEO_CONTAINER_H_
#define FRCNN_DATA_VIDEO_CONTAINER_H_

#include <filesystem>

namespace frcnn {

// Whether `path` is an MP4, QuickTime, Matroska or WebM file with as many bytes
// as its parts declare. Such a file may hold fewer frames than its header
// counts and still be sound: it was trimmed, or its sound lasts longer.
bool IsWholeContainer(const std::filesystem::path& path);

}  // namespace frcnn

#endif  // FRCNN_DATA_VIDEO_CONTAINER_H_
