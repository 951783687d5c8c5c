#include "frcnn/trainer/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <functional>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/models/config_text.h"
#include "google/protobuf/util/message_differencer.h"

namespace frcnn {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kConfig = "config.txtpb";

constexpr std::string_view kCheckpointPrefix = "checkpoint-";
constexpr std::string_view kTensorsSuffix = ".safetensors";

std::vector<std::string> FileNames(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

// -1 for any other file.
int64_t CheckpointStep(std::string_view name) {
  int64_t step = 0;
  return absl::ConsumePrefix(&name, kCheckpointPrefix) &&
                 absl::ConsumeSuffix(&name, kTensorsSuffix) &&
                 absl::SimpleAtoi(name, &step)
             ? step
             : -1;
}

bool IsCheckpoint(std::string_view name) { return CheckpointStep(name) >= 0; }

bool HoldsWeights(std::string_view name) {
  return IsCheckpoint(name) || name.starts_with(RunFolder::kStagePrefix) ||
         name == RunFolder::kBestModel || name == RunFolder::kFinalModel;
}

bool IsRunFile(std::string_view name) {
  return HoldsWeights(name) || name == kConfig || name == RunFolder::kMetrics ||
         name == RunFolder::kScores || name == RunFolder::kReport;
}

// Empty if there is none.
std::string Difference(const TrainConfig& stored, const TrainConfig& config) {
  using google::protobuf::util::MessageDifferencer;
  if (!MessageDifferencer::Equivalent(stored.data(), config.data())) {
    return "other data: the images, the labels or the split have changed";
  }
  std::string report;
  {
    MessageDifferencer differencer;
    differencer.set_message_field_comparison(MessageDifferencer::EQUIVALENT);
    differencer.IgnoreField(TrainConfig::descriptor()->FindFieldByNumber(
        TrainConfig::kImagesPerPassFieldNumber));
    // Version 0.1.0 did not record this, which only a run's first step reads.
    if (!stored.model().box_head().has_initialization()) {
      differencer.IgnoreField(BoxHeadConfig::descriptor()->FindFieldByNumber(
          BoxHeadConfig::kInitializationFieldNumber));
    }
    differencer.ReportDifferencesToString(&report);
    if (differencer.Compare(stored, config)) return "";
  }
  std::vector<std::string> changes =
      absl::StrSplit(absl::StrReplaceAll(report, {{"modified: ", ""}}), '\n',
                     absl::SkipEmpty());
  if (changes.size() > 4) {
    changes.resize(4);
    changes.back() = "and more";
  }
  return absl::StrCat("other settings (", absl::StrJoin(changes, "; "), ")");
}

}  // namespace

absl::StatusOr<RunFolder::State> RunFolder::Inspect(const fs::path& path,
                                                    const TrainConfig& config) {
  std::error_code error;
  FRCNN_REQUIRE(!fs::exists(path, error) || fs::is_directory(path, error),
                path.string(), " is not a folder");
  const std::vector<std::string> names = FileNames(path);
  if (std::ranges::none_of(names, IsRunFile)) return State::kNew;

  // The trainer's own configuration has fingerprints; one that a user wrote is
  // kept.
  TrainConfig stored;
  const absl::StatusOr<std::string> text = ReadFile(path / kConfig);
  if (!text.ok() || !ParseText(*text, stored).ok() || !stored.has_data()) {
    return absl::AlreadyExistsError(absl::StrCat(
        path.string(), " holds a ", *std::ranges::find_if(names, IsRunFile),
        " that a run would overwrite, and no run's ", kConfig));
  }
  if (std::ranges::none_of(names, HoldsWeights)) return State::kNew;
  if (const std::string difference = Difference(stored, config);
      !difference.empty()) {
    return absl::AlreadyExistsError(
        absl::StrCat(path.string(), " holds a run with ", difference));
  }
  if (fs::exists(path / kFinalModel, error)) return State::kFinished;
  return std::ranges::any_of(names, IsCheckpoint) ? State::kStarted
                                                  : State::kNew;
}

absl::StatusOr<std::unique_ptr<RunFolder>> RunFolder::Open(
    const fs::path& path, const TrainConfig& config) {
  FRCNN_RETURN_IF_ERROR(CreateDirectories(path));
  const int lock = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock < 0)
    return absl::ErrnoToStatus(errno,
                               absl::StrCat("cannot open ", path.string()));
  std::unique_ptr<RunFolder> folder(new RunFolder(path, lock));
  // A file system without locks fails otherwise, and is used all the same.
  if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return absl::UnavailableError(
        absl::StrCat("another process is training in ", path.string(),
                     "; a second run needs its own --out"));
  }
  FRCNN_ASSIGN_OR_RETURN(const State state, Inspect(path, config));
  if (state == State::kFinished)
    return absl::AlreadyExistsError(
        absl::StrCat("the run in ", path.string(), " is finished"));
  for (const std::string& name : FileNames(path)) {
    // What a killed writer left: NAME.EXTENSION.PID.partial.
    std::error_code error;
    if (name.ends_with(kPartialSuffix) &&
        IsRunFile(fs::path(name).stem().stem().string()))
      fs::remove(path / name, error);
  }
  if (state == State::kNew)
    FRCNN_RETURN_IF_ERROR(WriteFile(path / kConfig, ToText(config)));
  return folder;
}

RunFolder::~RunFolder() { close(lock_); }

fs::path RunFolder::CheckpointPath(int64_t step) const {
  return path_ / absl::StrCat(kCheckpointPrefix, step, kTensorsSuffix);
}

std::vector<int64_t> RunFolder::CheckpointSteps() const {
  std::vector<int64_t> steps;
  for (const std::string& name : FileNames(path_)) {
    if (IsCheckpoint(name)) steps.push_back(CheckpointStep(name));
  }
  std::ranges::sort(steps, std::greater<>());
  return steps;
}

void RunFolder::RemoveOldCheckpoints(int64_t newest) const {
  int older = 0;
  for (const int64_t step : CheckpointSteps()) {
    std::error_code error;
    if (step < newest && ++older > 2) fs::remove(CheckpointPath(step), error);
  }
}

}  // namespace frcnn
