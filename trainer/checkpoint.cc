#include "frcnn/trainer/checkpoint.h"

#include <string_view>
#include <vector>

#include "absl/crc/crc32c.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/models/model_file.h"

namespace frcnn {

namespace {

// Of what a checkpoint adds to a model file, which has its own.
constexpr int kVersion = 1;
constexpr char kChecksum[] = "crc32c";

absl::StatusOr<RunProgress> Restore(TensorFile& file, Model& model,
                                    Solver& solver) {
  const auto stored = file.metadata.find(kChecksum);
  FRCNN_REQUIRE(stored != file.metadata.end(), "this is not a checkpoint");
  if (stored->second != CheckpointChecksum(file))
    return absl::DataLossError("it is damaged: its checksum does not match");
  int version = 0;
  if (!absl::SimpleAtoi(file.metadata["checkpoint_version"], &version) ||
      version > kVersion || !ConfigOf(file).ok()) {
    return absl::UnimplementedError("this checkpoint needs a newer frcnn");
  }
  RunProgress progress;
  FRCNN_REQUIRE(
      absl::SimpleAtoi(file.metadata["step"], &progress.step) &&
          progress.step >= 0 &&
          absl::SimpleAtoi(file.metadata["validated"], &progress.validated) &&
          absl::SimpleAtod(file.metadata["best_score"], &progress.best_score),
      "it does not say how far the run was");
  FRCNN_RETURN_IF_ERROR(model.parameters().Load(file.tensors));
  FRCNN_RETURN_IF_ERROR(solver.Load(file.tensors));
  return progress;
}

}  // namespace

std::string CheckpointChecksum(const TensorFile& file) {
  absl::crc32c_t sum{0};
  for (const auto& [name, text] : file.metadata) {
    if (name != kChecksum)
      sum = absl::ExtendCrc32c(absl::ExtendCrc32c(sum, name), text);
  }
  std::vector<std::string_view> pieces;
  for (const auto& [name, tensor] : file.tensors) {
    pieces.emplace_back(name);
    pieces.emplace_back(reinterpret_cast<const char*>(tensor.address()),
                        tensor.byte_size());
  }
  std::vector<absl::crc32c_t> sums(pieces.size());
  ParallelFor(std::ssize(pieces),
              [&](int64_t i) { sums[i] = absl::ComputeCrc32c(pieces[i]); });
  for (size_t i = 0; i < pieces.size(); ++i)
    sum = absl::ConcatCrc32c(sum, sums[i], pieces[i].size());
  return absl::StrFormat("%08x", static_cast<uint32_t>(sum));
}

absl::Status WriteCheckpoint(const std::filesystem::path& path,
                             const Model& model, const Solver& solver,
                             const RunProgress& progress) {
  const ProfiledPart profiled("writing checkpoints");
  FRCNN_ASSIGN_OR_RETURN(TensorFile file, ToFile(model));
  FRCNN_ASSIGN_OR_RETURN(TensorMap means, solver.Save());
  file.tensors.merge(means);
  file.metadata["checkpoint_version"] = absl::StrCat(kVersion);
  file.metadata["step"] = absl::StrCat(progress.step);
  file.metadata["validated"] = absl::StrCat(progress.validated);
  file.metadata["best_score"] = absl::StrFormat("%.17g", progress.best_score);
  file.metadata[kChecksum] = CheckpointChecksum(file);
  return WriteSafetensors(path, file);
}

absl::StatusOr<RunProgress> ReadCheckpoint(const std::filesystem::path& path,
                                           Model& model, Solver& solver) {
  const ProfiledPart profiled("reading weights");
  FRCNN_ASSIGN_OR_RETURN(TensorFile file, ReadSafetensors(path));
  absl::StatusOr<RunProgress> progress = Restore(file, model, solver);
  if (!progress.ok()) return WithContext(progress.status(), path.string());
  return progress;
}

}  // namespace frcnn
