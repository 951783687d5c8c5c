#include <sys/resource.h>

#include <csignal>
#include <latch>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>
#include <tuple>
#include <vector>

#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/profile.h"
#include "frcnn/base/random.h"
#include "frcnn/base/testing.h"

namespace frcnn {
namespace {

TEST(File, WritesIntoNewFoldersAndThroughLinks) {
  const auto folder = FreshDirectory();
  ASSERT_OK(WriteFile(folder / "a/b", "first"));
  std::filesystem::create_symlink(folder / "a/b", folder / "link");
  ASSERT_OK(WriteFile(folder / "link", "second"));
  EXPECT_EQ(ReadFile(folder / "a/b").value(), "second");
  EXPECT_ERROR(ReadFile(folder / "absent"), "absent: No such file");
}

TEST(File, FailedWriteKeepsTheOldBytesAndLeavesNothing) {
  const auto folder = FreshDirectory();
  ASSERT_OK(WriteFile(folder / "file", "old"));
  rlimit saved;
  getrlimit(RLIMIT_FSIZE, &saved);
  const rlimit small = {100, saved.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const absl::Status status = WriteFile(folder / "file", std::string(200, 'x'));
  setrlimit(RLIMIT_FSIZE, &saved);
  EXPECT_ERROR(status, "cannot write");
  EXPECT_EQ(ReadFile(folder / "file").value(), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

TEST(Parallel, RangesCoverEachItemOnce) {
  std::vector<int> visits(1001);
  ParallelForRanges(1001, 64, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) ++visits[i];
  });
  EXPECT_EQ(visits, std::vector<int>(1001, 1));
}

TEST(Parallel, EachCallersLoopsEndWithAllTheirTasksDone) {
  const auto call = [] {
    for (int loop = 0; loop < 3000; ++loop) {
      SetThreadCount(2 + loop / 1000);
      std::vector<int> threads(loop % 7 + 2);
      ParallelFor(std::ssize(threads), [&](int64_t i) {
        if (i == loop % 50) std::this_thread::yield();
        threads[i] += ThreadCount();
      });
      ASSERT_EQ(threads, std::vector<int>(threads.size(), 1));
      ASSERT_EQ(ThreadCount(), 2 + loop / 1000);
    }
  };
  const std::jthread callers[] = {std::jthread(call), std::jthread(call)};
}

TEST(Parallel, RunsTasksAtOnce) {
  const std::jthread caller([] {
    SetThreadCount(3);
    // Each task returns only once all have begun.
    std::latch begun(3);
    std::set<std::thread::id> threads;
    std::mutex mutex;
    ParallelFor(3, [&](int64_t) {
      begun.arrive_and_wait();
      const std::scoped_lock lock(mutex);
      threads.insert(std::this_thread::get_id());
    });
    EXPECT_EQ(threads.size(), 3);
  });
}

TEST(Parallel, FlushesDenormalsInsideOnly) {
  volatile float tiny = 1e-40f;
  ParallelFor(4, [&](int64_t) { EXPECT_TRUE(tiny * 2 == 0); });
  EXPECT_GT(tiny * 2, 0);
}

TEST(Parallel, PassesExceptionsToTheCaller) {
  EXPECT_THROW(ParallelFor(4, [](int64_t) { throw std::bad_alloc(); }),
               std::bad_alloc);
}

TEST(Random, FollowsSplitMix64) {
  EXPECT_EQ(RandomKey(0).Bits(0), 0xE220A8397B1DCDAF);
  EXPECT_EQ(RandomKey(0).Bits(1), 0x6E789E6AA1B965F4);
}

TEST(Random, NormalHasUnitVariance) {
  constexpr int kDraws = 20000;
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < kDraws; ++i) {
    const double x = RandomKey(7).Normal(i);
    sum += x;
    squares += x * x;
  }
  EXPECT_NEAR(sum / kDraws, 0, 0.03);
  EXPECT_NEAR(squares / kDraws, 1, 0.03);
}

TEST(Profile, ChargesTheInnermostPartOfItsOwnThread) {
  CountWork({.flops = 1000});
  EXPECT_FALSE(Profile::IsRecording());
  Profile profile;
  Profile::Place backward;
  for (int call = 0; call < 2; ++call) {
    const ProfiledPart outer("outer");
    {
      const ProfiledPart inner("inner");
      CountWork({.flops = 1, .bytes = 8});
      backward = Profile::BackwardOfPresent();
    }
    CountWork({.flops = 10});
    std::thread([] { CountWork({.flops = 1000}); }).join();
  }
  {
    const ProfiledPart later(backward);
    CountWork({.flops = 100});
  }
  std::vector<std::tuple<std::string, double, double>> flops;
  for (const Profile::Part& part : profile.parts()) {
    flops.emplace_back(part.name, part.forward.work.flops,
                       part.backward.work.flops);
    EXPECT_GT(part.forward.seconds, 0);
  }
  EXPECT_EQ(flops, decltype(flops)(
                       {{"other", 0, 0}, {"outer", 20, 0}, {"inner", 2, 100}}));
  EXPECT_EQ(profile.parts()[2].forward.work.bytes, 16);
}

}  // namespace
}  // namespace frcnn
