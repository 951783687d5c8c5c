#include "frcnn/trainer/command.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <vector>

#include "absl/flags/commandlineflag.h"
#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/reflection.h"
#include "absl/strings/str_format.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/trainer/profile_table.h"

ABSL_FLAG(int, threads, 0, "CPU threads (default: all cores)");
ABSL_FLAG(bool, profile, false,
          "prints where the time went, layer by layer, on a CPU");

namespace frcnn {

namespace {

// With OMP_PROC_BIND set, as it often is on clusters, OpenCV's OpenMP library
// ties the first thread to one core as it loads. This notes the cores earlier.
constinit cpu_set_t given_cores = {};
[[gnu::used, gnu::section(".preinit_array")]] constinit void (*note_cores)() =
    [] { sched_getaffinity(0, sizeof(given_cores), &given_cores); };

void PrintHelp(std::string_view usage) {
  std::map<std::string_view, std::string> flags;
  for (const auto& [name, flag] : absl::GetAllFlags()) {
    if (flag->Filename().find("trainer/") != std::string::npos)
      flags[name] = flag->Help();
  }
  std::cout << usage << "\n\n";
  for (const auto& [name, help] : flags)
    std::cout << absl::StrFormat("  --%-17s %s\n", name, help);
}

absl::Status ApplyCommonFlags() {
  const int threads = absl::GetFlag(FLAGS_threads);
  FRCNN_REQUIRE(threads >= 0 && threads <= 1024,
                "--threads must be from 1 to 1024");
  sched_setaffinity(0, sizeof(given_cores), &given_cores);
  ChooseThreads(ThreadCount());
  return absl::OkStatus();
}

}  // namespace

void ChooseThreads(int cores, int processes) {
  if (const int threads = absl::GetFlag(FLAGS_threads))
    return SetThreadCount(threads);
  // A container may see more cores than it is given time on.
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
  if (quota > 0 && period > 0)
    cores = std::min<int64_t>(cores, CeilDiv(quota, period) / processes);
  SetThreadCount(std::clamp(cores, 1, ThreadCount()));
}

absl::Status WithoutExceptions(absl::FunctionRef<absl::Status()> work) try {
  return work();
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("out of memory");
} catch (const std::filesystem::filesystem_error& error) {
  return absl::UnknownError(error.what());
}

void PrintError(const absl::Status& status) {
  // In one piece, since other processes may share the stream.
  std::cerr << absl::StrCat(
      absl::IsCancelled(status) ? "" : "error: ", status.message(), "\n");
}

int RunCommand(
    int argc, char** argv, const Command& command,
    absl::FunctionRef<absl::Status(std::span<const std::string>, ProgressLine&)>
        run) {
  if (std::any_of(argv + 1, argv + argc, [](std::string_view word) {
        return word == "--help" || word == "-h";
      })) {
    PrintHelp(command.usage);
    return EXIT_SUCCESS;
  }
  const auto work = [&]() -> absl::Status {
    if (const char* caller = std::getenv("BUILD_WORKING_DIRECTORY"))
      std::filesystem::current_path(caller);
    const std::vector<char*> rest = absl::ParseCommandLine(argc, argv);
    const std::vector<std::string> arguments(rest.begin() + 1, rest.end());
    FRCNN_REQUIRE(command.takes_arguments || arguments.empty(),
                  "unexpected argument '", arguments[0], "'; see --help");
    FRCNN_RETURN_IF_ERROR(ApplyCommonFlags());
    ProgressLine progress(std::cout, isatty(STDOUT_FILENO));
    if (!absl::GetFlag(FLAGS_profile)) return run(arguments, progress);
    Profile profile;
    const absl::Status outcome = run(arguments, progress);
    if (outcome.ok() || absl::IsCancelled(outcome)) {
      const std::vector<Profile::Part> parts = profile.parts();
      progress.Print("\n" + ProfileTable(parts, MeasureMachineLimits()));
    }
    return outcome;
  };
  const absl::Status status = WithoutExceptions(work);
  if (status.ok()) return EXIT_SUCCESS;
  PrintError(status);
  return EXIT_FAILURE;
}

absl::Status RequireNotAnInput(const std::string& output,
                               std::span<const std::string> inputs) {
  for (const std::string& input : inputs) {
    std::error_code error;
    FRCNN_REQUIRE(!std::filesystem::equivalent(output, input, error),
                  "writing ", output,
                  " would replace an input; choose another name");
  }
  return absl::OkStatus();
}

}  // namespace frcnn
