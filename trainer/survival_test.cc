// `train`, as a process, when it is killed, stopped or fails.

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_split.h"
#include "frcnn/base/file.h"
#include "frcnn/trainer/testing/command_fixture.h"
#include "frcnn/trainer/testing/small_run.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

class Survival : public CommandFixture {
 protected:
  void ExpectSameResults(const fs::path& out, int steps) const {
    for (const char* name :
         {"model_final.safetensors", "model_best.safetensors", "eval.json"}) {
      ASSERT_FALSE(Read(fs::path("whole") / name).empty());
      EXPECT_TRUE(Read(fs::path("whole") / name) == Read(out / name)) << name;
    }
    EXPECT_EQ(std::ranges::count(Read(out / "metrics.jsonl"), '\n'), steps);
    EXPECT_FALSE(HasPartialFile(out));
  }

  bool HasPartialFile(const fs::path& out) const {
    std::error_code error;
    return std::ranges::any_of(
        fs::directory_iterator(home_ / out, error), [](const auto& entry) {
          return entry.path().string().ends_with(kPartialSuffix);
        });
  }

  int Interrupt(std::string_view command, int step, int signal) const {
    const pid_t process = Start(command);
    AwaitStep("broken", step);
    kill(process, signal);
    return Wait(process);
  }

  int Count(std::string_view text) const {
    const std::vector<std::string> pieces = absl::StrSplit(Read("log"), text);
    return pieces.size() - 1;
  }
};

// FRCNN_KILLS=100 makes this the long test.
TEST_F(Survival, AKillAtAnyMomentResumesToTheSameBits) {
  const std::string train = absl::StrCat(
      kTrainCommand,
      " --steps=12 --threads=1 --checkpoint_every=2 --set='validation { every: "
      "5 }'");
  const Clock::time_point start = Clock::now();
  Expect(0, train + " --out=whole", "Done");
  const Clock::duration length = Clock::now() - start;

  const char* wanted = std::getenv("FRCNN_KILLS");
  std::mt19937 random(1);
  int in_saves = 0;
  int resumed = 0;
  int kills = 0;
  while (kills < (wanted ? std::stoi(wanted) : 4) && !HasFailure()) {
    fs::remove_all(home_ / "broken");
    const pid_t process = Start(train + " --out=broken");
    std::this_thread::sleep_for(length * (random() % 1000) / 1000);
    // Saves are brief, so every third kill waits for the next.
    while (kills % 3 == 2 && !HasPartialFile("broken") &&
           !fs::exists(home_ / "broken/model_final.safetensors"))
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    kill(process, SIGKILL);
    if (Wait(process) != -1) continue;
    ++kills;
    in_saves += HasPartialFile("broken");
    Expect(0, train + " --out=broken", "model_final.safetensors");
    resumed += Count("Resuming after step");
    ExpectSameResults("broken", 12);
  }
  std::cout << kills << " kills, " << in_saves << " during a save, " << resumed
            << " after the first checkpoint\n";
}

TEST_F(Survival, ASignalSavesAndSaysHowToGoOn) {
  const std::string train =
      absl::StrCat(kTrainCommand, " --steps=60 --threads=2");
  Expect(0, train + " --out=whole", "report.html");
  const std::string broken = train + " --out=broken";
  int step = 0;
  for (const int signal : {SIGINT, SIGTERM}) {
    EXPECT_EQ(Interrupt(broken, step + 8, signal), 1);
    step = std::ranges::count(Read("broken/metrics.jsonl"), '\n');
    EXPECT_EQ(Count(absl::StrCat("stopped after step ", step,
                                 "; run the same command")),
              1)
        << Read("log");
  }
  Expect(0, broken, absl::StrCat("Resuming after step ", step, "."));
  ExpectSameResults("broken", 60);
  Expect(0, broken, "finished");
  Expect(1, broken + " --lr=0.1", "learning_rate");
}

TEST_F(Survival, EditedLabelsAreNoticed) {
  const std::string train = absl::StrCat(
      kTrainCommand, " --val=set --steps=100000 --threads=1 --out=broken");
  const pid_t first = Start(train);
  AwaitStep("broken", 1);
  Expect(1, train, "another process is training in broken");
  kill(first, SIGTERM);
  EXPECT_EQ(Wait(first), 1);

  // The file keeps its size and its time.
  const std::string labels = Read("set/3.xml");
  std::string edited = labels;
  char& tenths = edited[edited.find('.', edited.find("<xmax>")) + 1];
  tenths = tenths == '5' ? '6' : '5';
  const auto time = fs::last_write_time(home_ / "set/3.xml");
  ASSERT_OK(WriteFile(home_ / "set/3.xml", edited));
  fs::last_write_time(home_ / "set/3.xml", time);
  Expect(1, train, "the images, the labels or the split have changed");
}

// Each process leaves its id in "pid" and its rank.
std::string Launched(int processes, std::string_view command) {
  return absl::StrCat(
      "env MPIEXEC_TIMEOUT=60 mpiexec -n ", processes,
      " sh -c 'echo $$ >\"$BUILD_WORKING_DIRECTORY/pid$PMI_RANK\"",
      "; exec \"$@\"' sh ", command);
}

TEST_F(Survival, AJobOutlivesItsProcessesAndTheirNumber) {
  ASSERT_OK(WriteFile(home_ / "settings", kComparable));
  const std::string train = absl::StrCat(
      kTrainCommand, " --config=settings --lr=0.00001 --steps=300 --threads=1");
  Expect(0, train + " --out=whole", "Done");
  const std::string broken = train + " --out=broken --checkpoint_every=4";

  pid_t job = Start(Launched(2, broken));
  AwaitStep("broken", 6);
  kill(std::stoi(Read("pid1")), SIGKILL);
  EXPECT_NE(Wait(job), 0);
  EXPECT_EQ(Count("TIMED OUT"), 0) << Read("log");

  job = Start(Launched(3, broken));
  AwaitStep("broken",
            std::ranges::count(Read("broken/metrics.jsonl"), '\n') + 2);
  kill(std::stoi(Read("pid2")), SIGTERM);
  EXPECT_EQ(Wait(job), 1);
  for (const char* text :
       {"Resuming after step", "without an image", "run the same command"})
    EXPECT_EQ(Count(text), 1) << Read("log");

  Expect(0, Launched(2, broken), "in each of 2 processes");
  EXPECT_EQ(Count("Done in"), 1) << Read("log");
  EXPECT_LT(WorstError(home_ / "broken/model_final.safetensors",
                       home_ / "whole/model_final.safetensors"),
            1e-2);
  EXPECT_EQ(std::ranges::count(Read("broken/metrics.jsonl"), '\n'), 300);
}

TEST_F(Survival, AnErrorInAnyProcessEndsTheJobWithOneMessage) {
  Expect(1, Launched(2, "train --data=absent"), "absent");
  EXPECT_EQ(Count("error: "), 1) << Read("log");
  Expect(1, Launched(1, absl::StrCat(kTrainCommand, " : train --data=absent")),
         "error: process 1: cannot open absent");
  Expect(1, Launched(2, absl::StrCat(kTrainCommand, " --out=set/0.png")),
         "set/0.png is not a folder");
  EXPECT_EQ(Count("error: "), 1) << Read("log");
  Expect(1, "env OMPI_COMM_WORLD_SIZE=2 train", "Open MPI's");
  Expect(1, "env SLURM_STEP_NUM_TASKS=2 train", "--mpi=pmi2");
  EXPECT_FALSE(fs::exists(home_ / "runs"));
}

}  // namespace

}  // namespace frcnn
