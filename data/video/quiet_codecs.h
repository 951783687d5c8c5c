#ifndef FRCNN_DATA_VIDEO_QUIET_CODECS_H_
#define FRCNN_DATA_VIDEO_QUIET_CODECS_H_

#include <cstdlib>

#include "opencv2/core/utils/logger.hpp"

namespace frcnn {

// Stops OpenCV and FFmpeg from printing. A level in the environment stands.
inline void QuietCodecs() {
  setenv("OPENCV_FFMPEG_LOGLEVEL", "-8", /*replace=*/0);
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
}

}  // namespace frcnn

#endif  // FRCNN_DATA_VIDEO_QUIET_CODECS_H_
