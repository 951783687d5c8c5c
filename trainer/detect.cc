#include <string>

#include "absl/flags/flag.h"
#include "frcnn/base/status.h"
#include "frcnn/trainer/command.h"
#include "frcnn/trainer/detect_job.h"
#include "frcnn/trainer/device_flags.h"

ABSL_FLAG(std::string, model, "", "a model file or checkpoint");
ABSL_FLAG(std::string, json, "",
          "writes file, label, score, bbox [x, y, w, h] and any segmentation "
          "and keypoints here");
ABSL_FLAG(std::string, draw, "",
          "writes the images with what was found into this folder");
ABSL_FLAG(float, min_score, 0.5f,
          "leaves out less certain detections (default: 0.5)");

namespace frcnn {
namespace {

constexpr std::string_view kUsage =
    R"(Finds objects in images. With neither --json nor --draw, prints them.

  detect --model=FILE IMAGE_OR_FOLDER...)";

absl::Status Run(std::span<const std::string> arguments,
                 ProgressLine& progress) {
  FRCNN_ASSIGN_OR_RETURN(const auto device, DeviceFromFlags());
  const DetectJob job = {.model = absl::GetFlag(FLAGS_model),
                         .inputs = {arguments.begin(), arguments.end()},
                         .min_score = absl::GetFlag(FLAGS_min_score),
                         .device = device.get(),
                         .json = absl::GetFlag(FLAGS_json),
                         .draw = absl::GetFlag(FLAGS_draw)};
  FRCNN_REQUIRE(!job.model.empty() && !job.inputs.empty(),
                "give --model and at least one image or folder; see --help");
  FRCNN_RETURN_IF_ERROR(RequireNotAnInput(job.json, arguments));
  FRCNN_RETURN_IF_ERROR(RequireNotAnInput(job.json, {{job.model.string()}}));
  return RunDetectJob(job, progress);
}

}  // namespace
}  // namespace frcnn

int main(int argc, char** argv) {
  return frcnn::RunCommand(argc, argv,
                           {.usage = frcnn::kUsage, .takes_arguments = true},
                           frcnn::Run);
}
