#include "frcnn/trainer/parallel/mpi_group.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "frcnn/base/status.h"
#include "frcnn/trainer/parallel/mpi_library.h"

namespace frcnn {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

// MPI counts in ints.
constexpr int64_t kLongestMessage = 1 << 30;
// Smaller tensors travel together, which is worth two copies.
constexpr int64_t kFloatsToTravelAlone = 1 << 16;

// 0 if it is not set.
int NumberIn(const char* variable) {
  const char* text = std::getenv(variable);
  int number = 0;
  return text && absl::SimpleAtoi(text, &number) ? number : 0;
}

// MPI's default handler ends the job on any error, so no result is checked.
class Group : public MpiGroup {
 public:
  explicit Group(const MpiLibrary& mpi) : mpi_(mpi) {
    int provided = 0;
    mpi_.Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    mpi_.Comm_rank(MPI_COMM_WORLD, &rank_);
    mpi_.Comm_size(MPI_COMM_WORLD, &size_);
    mpi_.Comm_dup(MPI_COMM_WORLD, &leaving_);
    MeetNeighbours();
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int local_rank() const override { return local_rank_; }
  int local_size() const override { return local_size_; }
  int cores() const override { return cores_; }

  void Broadcast(std::span<std::byte> bytes) override {
    MPI_Request all_here = MPI_REQUEST_NULL;
    mpi_.Ibarrier(MPI_COMM_WORLD, &all_here);
    AwaitPatiently(all_here);
    Send(0, bytes, MPI_COMM_WORLD);
  }

  std::vector<std::string> Exchange(std::string_view own) override {
    return ExchangeIn(MPI_COMM_WORLD, own);
  }

  void StartSum(std::span<const Tensor> tensors) override {
    Sum small;
    int64_t floats = 0;
    for (const Tensor& tensor : tensors) {
      const Tensor flat = tensor.Reshaped({tensor.size()});
      if (flat.size() < kFloatsToTravelAlone) {
        small.packed.push_back(flat);
        floats += flat.size();
        continue;
      }
      for (int64_t at = 0; at < flat.size(); at += kLongestMessage)
        Start({flat.Slice(at, std::min(flat.size(), at + kLongestMessage))});
    }
    if (floats == 0) return;
    small.values = Tensor::Empty({floats});
    float* next = small.values.data<float>();
    for (const Tensor& tensor : small.packed)
      next = std::ranges::copy(tensor.values<float>(), next).out;
    Start(std::move(small));
  }

  void AdvanceSums() override {
    while (!sums_.empty() && IsDone(sums_.front().request)) {
      const float* next = sums_.front().values.data<float>();
      for (const Tensor& tensor : sums_.front().packed) {
        std::copy_n(next, tensor.size(), tensor.data<float>());
        next += tensor.size();
      }
      sums_.pop_front();
    }
  }

  void FinishSums() override {
    for (AdvanceSums(); !sums_.empty(); AdvanceSums())
      std::this_thread::yield();
  }

  absl::Status Leave(
      const absl::Status& outcome,
      absl::FunctionRef<void(const absl::Status&)> report) override {
    MPI_Request all_here = MPI_REQUEST_NULL;
    mpi_.Ibarrier(leaving_, &all_here);
    // The leader gives up first, so that a common error is told once.
    const Clock::time_point deadline =
        outcome.ok() ? Clock::time_point::max()
                     : Clock::now() + milliseconds(leads() ? 2000 : 3000);
    if (!AwaitPatiently(all_here, deadline)) {
      report(leads() ? outcome
                     : WithContext(outcome, absl::StrCat("process ", rank_)));
      // The launcher forwards output, and would drop what it has not yet read.
      std::this_thread::sleep_for(milliseconds(200));
      mpi_.Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    const std::vector<std::string> messages =
        ExchangeIn(leaving_, outcome.message());
    mpi_.Finalize();
    if (!leads()) return absl::OkStatus();
    for (int rank = 1; rank < size_ && outcome.ok(); ++rank) {
      if (!messages[rank].empty()) {
        return absl::UnknownError(
            absl::StrCat("process ", rank, ": ", messages[rank]));
      }
    }
    return outcome;
  }

 private:
  // It keeps its tensors, which MPI may write to also after a caller's error.
  struct Sum {
    Tensor values;
    // What `values` was joined from, if anything.
    std::vector<Tensor> packed;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  // A launcher may have given each process its own cores, or all the same.
  void MeetNeighbours() {
    MPI_Comm machine = MPI_COMM_NULL;
    mpi_.Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_,
                         MPI_INFO_NULL, &machine);
    mpi_.Comm_rank(machine, &local_rank_);
    mpi_.Comm_size(machine, &local_size_);
    cpu_set_t own = {};
    sched_getaffinity(0, sizeof(own), &own);
    std::vector<cpu_set_t> all(local_size_);
    mpi_.Allgather(&own, sizeof(own), MPI_BYTE, all.data(), sizeof(own),
                   MPI_BYTE, machine);
    const int sharing = std::ranges::count_if(all, [&](cpu_set_t other) {
      CPU_AND(&other, &other, &own);
      return CPU_COUNT(&other) > 0;
    });
    cores_ = std::max(1, CPU_COUNT(&own) / std::max(1, sharing));
  }

  void Start(Sum sum) {
    Sum& kept = sums_.emplace_back(std::move(sum));
    mpi_.Iallreduce(MPI_IN_PLACE, kept.values.data<float>(), kept.values.size(),
                    MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &kept.request);
  }

  bool IsDone(MPI_Request& request) const {
    int done = 0;
    mpi_.Test(&request, &done, MPI_STATUS_IGNORE);
    return done;
  }

  // MPI's own waits spin, also through the leader's download or checkpoint.
  bool AwaitPatiently(
      MPI_Request& request,
      Clock::time_point deadline = Clock::time_point::max()) const {
    const Clock::time_point drowsy = Clock::now() + milliseconds(5);
    while (!IsDone(request)) {
      const Clock::time_point now = Clock::now();
      if (now > deadline) return false;
      if (now > drowsy) {
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      } else {
        std::this_thread::yield();
      }
    }
    return true;
  }

  void Send(int from, std::span<std::byte> bytes, MPI_Comm to) const {
    for (int64_t at = 0; at < std::ssize(bytes); at += kLongestMessage) {
      mpi_.Bcast(&bytes[at], std::min(std::ssize(bytes) - at, kLongestMessage),
                 MPI_BYTE, from, to);
    }
  }

  std::vector<std::string> ExchangeIn(MPI_Comm among,
                                      std::string_view own) const {
    const int64_t length = std::ssize(own);
    std::vector<int64_t> lengths(size_);
    MPI_Request request = MPI_REQUEST_NULL;
    mpi_.Iallgather(&length, 1, MPI_INT64_T, lengths.data(), 1, MPI_INT64_T,
                    among, &request);
    AwaitPatiently(request);
    std::vector<std::string> all(size_);
    all[rank_] = own;
    for (int rank = 0; rank < size_; ++rank) {
      all[rank].resize(lengths[rank]);
      Send(rank, std::as_writable_bytes(std::span(all[rank])), among);
    }
    return all;
  }

  const MpiLibrary mpi_;
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
  int local_size_ = 1;
  int cores_ = 1;
  // Leave has its own, lest it be taken for what the others are waiting in.
  MPI_Comm leaving_ = MPI_COMM_NULL;
  std::deque<Sum> sums_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<MpiGroup>> MpiGroup::JoinIfLaunched() {
  // Under a launcher that MPICH cannot talk to, each process would believe
  // itself alone, and all would write one run.
  const int launched = NumberIn("PMI_SIZE");
  if (launched == 0) {
    FRCNN_REQUIRE(NumberIn("OMPI_COMM_WORLD_SIZE") <= 1,
                  "this mpiexec is Open MPI's, and frcnn needs MPICH's; see "
                  "docs/scaling.md");
    FRCNN_REQUIRE(NumberIn("SLURM_STEP_NUM_TASKS") <= 1,
                  "srun needs --mpi=pmi2 to join its tasks in one run (for "
                  "separate runs, unset SLURM_STEP_NUM_TASKS)");
  }
  if (launched <= 1) return nullptr;
  // Leave reports the cause itself.
  setenv("MPIR_CVAR_SUPPRESS_ABORT_MESSAGE", "1", /*replace=*/0);
  FRCNN_ASSIGN_OR_RETURN(const MpiLibrary mpi, MpiLibrary::Open());
  std::unique_ptr<MpiGroup> group = std::make_unique<Group>(mpi);
  FRCNN_REQUIRE(group->size() == launched, "the launcher started ", launched,
                " processes, but MPI found ", group->size());
  return group;
}

}  // namespace frcnn
