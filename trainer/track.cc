#include <optional>
#include <string>

#include "absl/flags/flag.h"
#include "frcnn/base/status.h"
#include "frcnn/models/config_text.h"
#include "frcnn/trainer/command.h"
#include "frcnn/trainer/device_flags.h"
#include "frcnn/trainer/video/track_job.h"

ABSL_FLAG(std::string, model, "", "a model file or checkpoint");
ABSL_FLAG(std::string, detections, "",
          "any detector's, as MOTChallenge .txt or PoseTrack .json");
ABSL_FLAG(std::string, out, "",
          "writes the tracks here, as MOTChallenge .txt or PoseTrack .json");
ABSL_FLAG(std::string, draw, "",
          "draws them into a video (.mp4, .mov, .mkv, .avi) or a folder");
ABSL_FLAG(std::optional<double>, min_score, std::nullopt,
          "the least score that starts or continues a track");
ABSL_FLAG(std::string, set, "",
          "tracker options, such as 'max_gap: 30'; see docs/tracking.md");

namespace frcnn {
namespace {

constexpr std::string_view kUsage =
    R"(Follows objects through a video.

  track --model=FILE VIDEO_OR_FRAME_DIR --out=FILE [--draw=PATH]
  track --detections=FILE --out=FILE [VIDEO_OR_FRAME_DIR --draw=PATH])";

absl::Status Run(std::span<const std::string> arguments,
                 ProgressLine& progress) {
  FRCNN_REQUIRE(arguments.size() <= 1,
                "give one video, or the folder of one video's frames");
  TrackJob job = {.model = absl::GetFlag(FLAGS_model),
                  .detections = absl::GetFlag(FLAGS_detections),
                  .video = arguments.empty() ? "" : arguments[0],
                  .out = absl::GetFlag(FLAGS_out),
                  .draw = absl::GetFlag(FLAGS_draw)};
  if (const std::optional<double> score = absl::GetFlag(FLAGS_min_score)) {
    job.tracker.set_min_score(*score);
    job.tracker.set_start_score(*score);
  }
  FRCNN_RETURN_IF_ERROR(WithContext(
      OverrideWithText(absl::GetFlag(FLAGS_set), job.tracker), "--set"));
  FRCNN_ASSIGN_OR_RETURN(const auto device, DeviceFromFlags());
  job.device = device.get();
  return RunTrackJob(job, progress);
}

}  // namespace

}  // namespace frcnn

int main(int argc, char** argv) {
  return frcnn::RunCommand(argc, argv,
                           {.usage = frcnn::kUsage, .takes_arguments = true},
                           frcnn::Run);
}
