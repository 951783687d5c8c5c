#include "frcnn/trainer/checkpoint.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "frcnn/base/status.h"
#include "frcnn/models/model_file.h"

namespace frcnn {

namespace {

absl::StatusOr<RunProgress> Restore(TensorFile& file, Model& model,
                                    Solver& solver) {
  FRCNN_RETURN_IF_ERROR(ConfigOf(file).status());
  RunProgress progress;
  FRCNN_REQUIRE(
      absl::SimpleAtoi(file.metadata["step"], &progress.step) &&
          progress.step >= 0 &&
          absl::SimpleAtod(file.metadata["best_score"], &progress.best_score),
      "this is a model, not a checkpoint");
  FRCNN_RETURN_IF_ERROR(model.parameters().Load(file.tensors));
  FRCNN_RETURN_IF_ERROR(solver.Load(file.tensors));
  return progress;
}

}  // namespace

absl::Status WriteCheckpoint(const std::filesystem::path& path,
                             const Model& model, const Solver& solver,
                             const RunProgress& progress) {
  FRCNN_ASSIGN_OR_RETURN(TensorFile file, ToFile(model));
  FRCNN_ASSIGN_OR_RETURN(TensorMap means, solver.Save());
  file.tensors.merge(means);
  file.metadata["step"] = absl::StrCat(progress.step);
  file.metadata["best_score"] = absl::StrFormat("%.17g", progress.best_score);
  return WriteSafetensors(path, file);
}

absl::StatusOr<RunProgress> ReadCheckpoint(const std::filesystem::path& path,
                                           Model& model, Solver& solver) {
  FRCNN_ASSIGN_OR_RETURN(TensorFile file, ReadSafetensors(path));
  absl::StatusOr<RunProgress> progress = Restore(file, model, solver);
  if (!progress.ok()) return WithContext(progress.status(), path.string());
  return progress;
}

}  // namespace frcnn
