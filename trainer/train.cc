#include <atomic>
#include <csignal>
#include <optional>
#include <ostream>
#include <string>

#include "absl/flags/flag.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/models/config_text.h"
#include "frcnn/trainer/command.h"
#include "frcnn/trainer/data_flags.h"
#include "frcnn/trainer/device_flags.h"
#include "frcnn/trainer/parallel/mpi_group.h"
#include "frcnn/trainer/train_job.h"

ABSL_FLAG(std::string, val, "",
          "validation data (default: the set's own split, or a fifth)");
ABSL_FLAG(std::string, val_split, "", "which split to validate on");
ABSL_FLAG(std::string, val_proposals, "",
          "validation's proposals, if in another file");
ABSL_FLAG(std::string, out, "", "the run's folder (default: runs/NAME)");
ABSL_FLAG(
    std::string, preset, "",
    "such as mask_rcnn_r50_fpn (default: a lite one that suits the labels)");
ABSL_FLAG(std::string, config, "",
          "a file of protobuf text, merged over the preset");
ABSL_FLAG(std::string, set, "", "protobuf text, merged over that");
ABSL_FLAG(std::string, init, "",
          "a model or body file, a Hugging Face name, or none");
ABSL_FLAG(std::optional<int64_t>, steps, std::nullopt,
          "updates; the schedule scales with them");
ABSL_FLAG(std::optional<int32_t>, batch, std::nullopt,
          "images in each update, over all processes");
ABSL_FLAG(std::optional<double>, lr, std::nullopt, "the peak learning rate");
ABSL_FLAG(std::optional<int32_t>, size, std::nullopt,
          "the short side of resized images");
ABSL_FLAG(std::optional<uint64_t>, seed, std::nullopt,
          "of weights, order and sampling");
ABSL_FLAG(int64_t, checkpoint_every, 0,
          "steps between checkpoints (default: each minute)");

namespace frcnn {
namespace {

constexpr std::string_view kUsage =
    R"(Trains a detector, and scores it. The same command again resumes the run.

  train                  a small model on generated shapes, offline
  train --data=FOLDER    a pretrained body on your images
  mpiexec -n 4 train ... the same run, shared by four GPUs or groups of cores

Sizes, anchors and the schedule are chosen from the data.)";

constinit std::atomic<bool> stop_requested = false;

// Each signal saves and stops. A second Ctrl-C ends the process at once;
// SIGTERM may come twice, from a scheduler and from the launcher.
const std::atomic<bool>* WatchSignals() {
  struct sigaction action = {};
  action.sa_handler = [](int) { stop_requested = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup, it stays ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN)
    sigaction(SIGHUP, &action, nullptr);
  action.sa_flags |= SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
  // In `train | tee log`, Ctrl-C ends the reader first.
  std::signal(SIGPIPE, SIG_IGN);
  return &stop_requested;
}

absl::StatusOr<TrainConfig> OverridesFromFlags() {
  TrainConfig config;
  if (const std::string path = absl::GetFlag(FLAGS_config); !path.empty()) {
    FRCNN_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
    FRCNN_RETURN_IF_ERROR(WithContext(ParseText(text, config), path));
  }
  FRCNN_RETURN_IF_ERROR(
      WithContext(OverrideWithText(absl::GetFlag(FLAGS_set), config), "--set"));
  if (const std::string init = absl::GetFlag(FLAGS_init); !init.empty())
    config.set_init(init);
  if (const auto steps = absl::GetFlag(FLAGS_steps)) config.set_steps(*steps);
  if (const auto batch = absl::GetFlag(FLAGS_batch)) config.set_batch(*batch);
  if (const auto rate = absl::GetFlag(FLAGS_lr))
    config.mutable_solver()->set_learning_rate(*rate);
  if (const auto size = absl::GetFlag(FLAGS_size))
    config.mutable_model()->mutable_preprocess()->set_short_side(*size);
  if (const auto seed = absl::GetFlag(FLAGS_seed)) config.set_seed(*seed);
  return config;
}

absl::Status TrainIn(ProcessGroup& group, int local_rank,
                     ProgressLine& progress) {
  FRCNN_ASSIGN_OR_RETURN(const auto device, DeviceFromFlags(local_rank));
  TrainJob job = {.data = {.data = absl::GetFlag(FLAGS_data),
                           .val = absl::GetFlag(FLAGS_val),
                           .split = absl::GetFlag(FLAGS_split),
                           .val_split = absl::GetFlag(FLAGS_val_split)},
                  .preset = absl::GetFlag(FLAGS_preset),
                  .proposals = absl::GetFlag(FLAGS_proposals),
                  .val_proposals = absl::GetFlag(FLAGS_val_proposals),
                  .out = absl::GetFlag(FLAGS_out),
                  .checkpoint_every = absl::GetFlag(FLAGS_checkpoint_every),
                  .device = device.get(),
                  .group = &group,
                  .hub = HubOptions::FromEnvironment(),
                  .watch_for_stop = WatchSignals};
  FRCNN_ASSIGN_OR_RETURN(job.data.read, ReadOptionsFromFlags(&progress));
  FRCNN_ASSIGN_OR_RETURN(job.overrides, OverridesFromFlags());
  return RunTrainJob(job, progress);
}

absl::Status Run(std::span<const std::string> /*arguments*/,
                 ProgressLine& progress) {
  FRCNN_ASSIGN_OR_RETURN(const auto mpi, MpiGroup::JoinIfLaunched());
  if (!mpi) return TrainIn(OneProcess(), 0, progress);
  ChooseThreads(mpi->cores(), mpi->local_size());
  std::ostream nowhere(nullptr);
  ProgressLine silence(nowhere, /*terminal=*/false);
  const absl::Status outcome = WithoutExceptions([&] {
    return TrainIn(*mpi, mpi->local_rank(), mpi->leads() ? progress : silence);
  });
  return mpi->Leave(outcome, PrintError);
}

}  // namespace
}  // namespace frcnn

int main(int argc, char** argv) {
  return frcnn::RunCommand(argc, argv, {.usage = frcnn::kUsage}, frcnn::Run);
}
