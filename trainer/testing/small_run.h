// Runs that take a second, on generated shapes.

#ifndef FRCNN_TRAINER_TESTING_SMALL_RUN_H_
#define FRCNN_TRAINER_TESTING_SMALL_RUN_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "frcnn/data/dataset.h"
#include "frcnn/trainer/training.h"

namespace frcnn {

// Settings under which a step is quick even on a simulated device, whose
// buckets then pad no image further. SGD does not magnify rounding as Adam
// does, so that runs can be compared.
inline constexpr std::string_view kComparable = R"pb(
  solver {
    sgd {}
    learning_rate: 0.01
  }
  model {
    preprocess { short_side: 48 pad_multiple: 64 }
    resnet { width: 8 }
    fpn { channels: 16 }
    rpn {
      targets { samples: 32 }
      proposals { train_pre_nms: 30 train_post_nms: 20 test_post_nms: 10 }
    }
    roi_sampling { samples: 16 }
    box_head {
      roi_align { size: 3 }
      mlp { width: 32 }
    }
  }
)pb";

struct SmallRun {
  // Of `preset`, with `base` and then `settings` merged over it.
  TrainConfig Configure(std::string_view settings) const;

  // Trains a new model, or resumes, by the method that the settings name.
  absl::StatusOr<std::optional<Evaluation>> Run(
      std::string_view settings, const RunOptions& options) const;
  // Asks the run to stop once it has taken a step of this number or more.
  absl::Status RunUntil(int64_t step, std::string_view settings,
                        RunOptions options) const;

  std::string preset = "faster_rcnn_tiny";
  std::string base;
  TrainingData data =
      LoadForTraining(
          {.shapes = {.train_images = 10, .val_images = 3, .size = 96}})
          .value();
};

// The greatest relative error of any tensor of two model files.
double WorstError(const std::filesystem::path& actual,
                  const std::filesystem::path& expected);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_TESTING_SMALL_RUN_H_
