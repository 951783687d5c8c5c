#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "frcnn/base/random.h"
#include "frcnn/geometry/matching/assignment.h"
#include "frcnn/geometry/matching/touching.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

using Gains = std::vector<std::vector<double>>;

// The best total of rows from `row` on, by trying every choice.
double BruteForce(const Gains& gains, size_t row = 0, unsigned taken = 0) {
  if (row == gains.size()) return 0;
  double best = BruteForce(gains, row + 1, taken);
  for (size_t c = 0; c < gains[row].size(); ++c) {
    if ((taken >> c & 1) == 0 && gains[row][c] > 0) {
      best = std::max(
          best, gains[row][c] + BruteForce(gains, row + 1, taken | 1U << c));
    }
  }
  return best;
}

double CheckedTotal(const std::vector<Pairing>& chosen, const Gains& gains) {
  std::set<int> columns;
  int last_row = -1;
  double total = 0;
  for (const Pairing& pair : chosen) {
    EXPECT_GT(pair.row, std::exchange(last_row, pair.row));
    EXPECT_TRUE(columns.insert(pair.column).second);
    EXPECT_EQ(pair.gain, gains[pair.row][pair.column]);
    EXPECT_GT(pair.gain, 0);
    total += pair.gain;
  }
  return total;
}

TEST(AssignmentTest, HungarianEqualsBruteForce) {
  int greedy_was_worse = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const RandomKey key = RandomKey(1).Fork(trial);
    Gains gains(key.Below(7, 0), std::vector<double>(key.Below(7, 1)));
    const float density = 0.2f + key.Uniform(2);
    std::vector<Pairing> candidates;
    int draw = 3;
    for (int r = 0; r < std::ssize(gains); ++r) {
      for (int c = 0; c < std::ssize(gains[r]); ++c) {
        if (key.Uniform(draw++) > density) continue;
        // Whole gains tie often.
        gains[r][c] = trial % 2 == 0 ? key.Below(5, draw++) - 1
                                     : key.Uniform(draw++) - 0.1;
        candidates.push_back({r, c, gains[r][c]});
      }
    }
    if (trial % 3 == 0) std::ranges::reverse(candidates);
    const double best = BruteForce(gains);
    ASSERT_NEAR(CheckedTotal(AssignOptimally(candidates), gains), best, 1e-9)
        << "trial " << trial;
    const double greedy = CheckedTotal(AssignGreedily(candidates), gains);
    ASSERT_GE(greedy, best / 2 - 1e-9);
    greedy_was_worse += greedy < best - 1e-9;
  }
  EXPECT_GT(greedy_was_worse, 100);
}

TEST(AssignmentTest, OneRowCanDisplaceAllOthers) {
  constexpr int kRows = 5000;
  std::vector<Pairing> candidates;
  for (int r = 0; r < kRows; ++r) {
    candidates.push_back({r, r, 1});
    if (r + 1 < kRows) candidates.push_back({r, r + 1, 1.0001});
  }
  const std::vector<Pairing> chosen = AssignOptimally(candidates);
  ASSERT_EQ(chosen.size(), kRows);
  for (const Pairing& pair : chosen) ASSERT_EQ(pair.column, pair.row);
}

TEST(AssignmentTest, GreedyTakesTheBestPairFirst) {
  const std::vector<Pairing> chosen =
      AssignGreedily({{0, 1, 2}, {1, 0, 2}, {0, 0, 3}});
  ASSERT_EQ(chosen.size(), 1);
  EXPECT_EQ(chosen[0].gain, 3);
}

TEST(TouchingTest, FindsEachPairOnce) {
  for (int trial = 0; trial < 60; ++trial) {
    const auto boxes = [](RandomKey key) {
      std::vector<Box> made(key.Below(80));
      int draw = 1;
      for (Box& box : made) {
        box.x1 = key.Below(30, draw++);
        box.y1 = key.Below(30, draw++);
        box.x2 = box.x1 + key.Below(9, draw++) - 1;
        box.y2 = box.y1 + key.Below(9, draw++) - 1;
      }
      return made;
    };
    const std::vector<Box> a = boxes(RandomKey(2).Fork(trial));
    const std::vector<Box> b = boxes(RandomKey(3).Fork(trial));
    std::multiset<std::pair<int, int>> expected, found;
    for (int i = 0; i < std::ssize(a); ++i) {
      for (int j = 0; j < std::ssize(b); ++j) {
        // Corners are whole, so boxes that meet share a whole point.
        bool meet = false;
        for (int x = a[i].x1; x <= a[i].x2; ++x) {
          for (int y = a[i].y1; y <= a[i].y2; ++y)
            meet |=
                b[j].x1 <= x && x <= b[j].x2 && b[j].y1 <= y && y <= b[j].y2;
        }
        if (meet) expected.emplace(i, j);
      }
    }
    ForEachTouchingPair(a, b, [&](int i, int j) { found.emplace(i, j); });
    ASSERT_EQ(found, expected) << "trial " << trial;
  }
}

}  // namespace

}  // namespace frcnn
