// What all commands share: flags, help, the working folder and the exit status.

#ifndef FRCNN_TRAINER_COMMAND_H_
#define FRCNN_TRAINER_COMMAND_H_

#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "frcnn/trainer/progress.h"

namespace frcnn {

struct Command {
  // The start of --help; the flags' own help follows it.
  std::string_view usage;
  bool takes_arguments = false;
};

// Parses the flags, among them --threads, moves to the caller's
// folder if under `bazel run`, and calls `run` with the other arguments.
// Returns main's exit status.
int RunCommand(
    int argc, char** argv, const Command& command,
    absl::FunctionRef<absl::Status(std::span<const std::string> arguments,
                                   ProgressLine& progress)>
        run);

// Parts of RunCommand, for a command of several processes.
//
// Sets the thread count to --threads, or else lowers it to `cores`, and to the
// share of a container's time that one of `processes` has.
void ChooseThreads(int cores, int processes = 1);
absl::Status WithoutExceptions(absl::FunctionRef<absl::Status()> work);
void PrintError(const absl::Status& status);

// An error if writing `output` would replace one of `inputs`. Empty paths are
// skipped.
absl::Status RequireNotAnInput(const std::string& output,
                               std::span<const std::string> inputs);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_COMMAND_H_
