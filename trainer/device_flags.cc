#include "frcnn/trainer/device_flags.h"

#include <string>

#include "absl/flags/flag.h"
#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/cuda/open.h"

ABSL_FLAG(std::string, device, "auto",
          "auto (a GPU if there is one), cpu or cuda");
ABSL_FLAG(std::string, precision, "bf16",
          "a GPU's: bf16 with fp32 weights, or fp32");

namespace frcnn {

absl::StatusOr<std::unique_ptr<Accelerator>> DeviceFromFlags(int index) {
  const std::string device = absl::GetFlag(FLAGS_device);
  const std::string precision = absl::GetFlag(FLAGS_precision);
  FRCNN_REQUIRE(device == "auto" || device == "cpu" || device == "cuda",
                "--device must be auto, cpu or cuda, not ", device);
  FRCNN_REQUIRE(precision == "bf16" || precision == "fp32",
                "--precision must be bf16 or fp32, not ", precision);
  if (device == "cpu") return nullptr;
  const int count = CountCudaDevices().value_or(-1);
  if (device == "auto" && count == 0) return nullptr;
  FRCNN_REQUIRE(!Profile::IsRecording(),
                "--profile times a CPU: add --device=cpu, or use Nsight "
                "Systems for a GPU");
  // A scheduler may show each process only its own GPU.
  auto gpu = OpenCudaDevice(
      {.index = count == 1 ? 0 : index, .float32 = precision == "fp32"});
  if (gpu.ok()) return gpu;
  return absl::Status(gpu.status().code(),
                      absl::StrCat("cannot use a GPU: ", gpu.status().message(),
                                   " (--device=cpu runs without one)"));
}

}  // namespace frcnn
