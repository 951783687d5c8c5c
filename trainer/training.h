// The training loop, for any Model.
//
//   FRCNN_ASSIGN_OR_RETURN(const TrainingData data,
//                          LoadForTraining({.data = "BCCD"}));
//   FRCNN_ASSIGN_OR_RETURN(const TrainConfig config,
//                          ResolveConfig({.preset = "faster_rcnn_lite"},
//                          data));
//   FRCNN_ASSIGN_OR_RETURN(Model model, BuildModel(config.model()));
//   FRCNN_RETURN_IF_ERROR(Train(config, data, {.out = "run"}, model).status());

#ifndef FRCNN_TRAINER_TRAINING_H_
#define FRCNN_TRAINER_TRAINING_H_

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/dataset.h"
#include "frcnn/models/model.h"
#include "frcnn/trainer/evaluate.h"
#include "frcnn/trainer/parallel/process_group.h"
#include "frcnn/trainer/run_folder.h"
#include "frcnn/trainer/step_report.h"
#include "frcnn/trainer/train.pb.h"

namespace frcnn {

// How a run is carried out. The result changes only by rounding, and by the
// padding of a device's buckets.
struct RunOptions {
  std::filesystem::path out;
  // Null for the CPU. The model moves there, and stays.
  Device* device = nullptr;
  // Each of its processes calls Train with the same settings and data, and gets
  // the same model and scores. Only the leader's initial weights and `out` are
  // used. An error may be one process's alone.
  ProcessGroup* group = &OneProcess();
  // Steps between checkpoints. 0: about a minute's worth, or more if saving is
  // slow.
  int64_t checkpoint_every = 0;
  // Once this is true in any process, the run saves a checkpoint and returns
  // Cancelled.
  const std::atomic<bool>* stop = nullptr;
  std::function<void(std::string_view)> on_note = [](std::string_view) {};
  std::function<void(const StepReport&)> on_step = [](const StepReport&) {};
  // While the model runs over a set of images, as in "validating".
  std::function<void(std::string_view work, int64_t done, int64_t total)>
      on_images = [](std::string_view, int64_t, int64_t) {};
};

// Draws from the seed the parameters that have no value yet, and runs every op
// once, since each checks its own settings.
absl::Status TrySettings(const TrainConfig& config, const TrainingData& data,
                         Model& model);

// For a trainer in stages: checks that all processes have the same `config`,
// and opens the run's folder in the leader. Null in the others.
absl::StatusOr<std::unique_ptr<RunFolder>> OpenAsLeader(
    const TrainConfig& config, const RunOptions& options);

// Trains `model` as `config`, from ResolveConfig, says, and returns its final
// scores, unless validation is off. If `options.out` holds this run, it goes on
// from the newest readable checkpoint; on the same machine and numbers of
// threads and processes, to the same bits.
//
// It calls TrySettings before it writes anything. If a loss or gradient is not
// finite, it stops before that update.
absl::StatusOr<std::optional<Evaluation>> Train(const TrainConfig& config,
                                                const TrainingData& data,
                                                const RunOptions& options,
                                                Model& model);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_TRAINING_H_
