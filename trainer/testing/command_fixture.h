// Runs the binaries as a user does, in a folder that holds a small VOC set.

#ifndef FRCNN_TRAINER_TESTING_COMMAND_FIXTURE_H_
#define FRCNN_TRAINER_TESTING_COMMAND_FIXTURE_H_

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "frcnn/base/testing.h"

namespace frcnn {

inline constexpr std::string_view kTrainCommand =
    "train --data=set --preset=faster_rcnn_tiny --batch=2";

class CommandFixture : public testing::Test {
 protected:
  // Writes ten images and their labels into "set".
  CommandFixture();

  // Starts a shell `command`, with the test's binaries at hand,
  // and a hub that has nothing. Its output goes to the file "log". The
  // binaries work in `home_`, as under `bazel run`.
  pid_t Start(std::string_view command) const;
  // The exit status, or -1 after a signal.
  static int Wait(pid_t process);
  // Runs `command`, which must exit with `status` and print `text`.
  void Expect(int status, std::string_view command,
              std::string_view text) const;

  // Empty if there is no such file.
  std::string Read(const std::filesystem::path& name) const;
  // Returns once the run in `out` has logged `step`.
  void AwaitStep(const std::filesystem::path& out, int step) const;

  const std::filesystem::path home_ = FreshDirectory();
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_TESTING_COMMAND_FIXTURE_H_
