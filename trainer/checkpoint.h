// A checkpoint is a model file with the solver's tensors and the run's
// progress. Randomness and image order follow from the step, so nothing else is
// needed.

#ifndef FRCNN_TRAINER_CHECKPOINT_H_
#define FRCNN_TRAINER_CHECKPOINT_H_

#include <cstdint>
#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "frcnn/models/model.h"
#include "frcnn/tensor/safetensors.h"
#include "frcnn/trainer/solver.h"

namespace frcnn {

struct RunProgress {
  // Steps done.
  int64_t step = 0;
  // The last step after which the model was validated.
  int64_t validated = 0;
  // The best validation score so far.
  double best_score = -2;
};

// What the metadata "crc32c" holds: the checksum of the other metadata and then
// of the tensors, each after its name and in the order of their names.
std::string CheckpointChecksum(const TensorFile& file);

absl::Status WriteCheckpoint(const std::filesystem::path& path,
                             const Model& model, const Solver& solver,
                             const RunProgress& progress);

// DataLoss if any of its bytes have changed, and Unimplemented if it is of a
// later format. After an error, `model` and `solver` may be partly loaded.
absl::StatusOr<RunProgress> ReadCheckpoint(const std::filesystem::path& path,
                                           Model& model, Solver& solver);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_CHECKPOINT_H_
