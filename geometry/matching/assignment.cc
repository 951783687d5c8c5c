#include "frcnn/geometry/matching/assignment.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <tuple>

namespace frcnn {
namespace {

constexpr double kFar = std::numeric_limits<double>::infinity();

int CountOf(const std::vector<Pairing>& candidates, int Pairing::* side) {
  int count = 0;
  for (const Pairing& candidate : candidates)
    count = std::max(count, candidate.*side + 1);
  return count;
}

// Adds rows one at a time, keeping the assignment optimal. Each column has a
// price, and each row holds a column on which it profits most, or none if none
// gives a profit. A new row sets off the chain of displacements that loses
// least, which ends at a free column or with a row that goes without.
class Solver {
 public:
  explicit Solver(const std::vector<Pairing>& candidates)
      : starts_(CountOf(candidates, &Pairing::row) + 1),
        offers_(candidates.size()),
        held_(starts_.size() - 1),
        columns_(CountOf(candidates, &Pairing::column)) {
    for (const Pairing& candidate : candidates) ++starts_[candidate.row];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const Pairing& candidate : candidates)
      offers_[--starts_[candidate.row]] = candidate;
  }

  std::vector<Pairing> Solve() {
    for (int row = 0; row < std::ssize(held_); ++row) Add(row);
    std::vector<Pairing> chosen;
    for (const Pairing* pair : held_) {
      if (pair != nullptr) chosen.push_back(*pair);
    }
    return chosen;
  }

 private:
  struct Column {
    double price = 0;
    const Pairing* holder = nullptr;
    // Of the search for one row: the least loss of a chain that takes this
    // column, and that chain's last pair.
    double loss = kFar;
    const Pairing* via = nullptr;
    bool settled = false;
  };

  // The best chain so far: `row` takes `pair`, or goes without if that is null.
  struct Ending {
    double loss = kFar;
    int row = 0;
    const Pairing* pair = nullptr;
  };

  // Extends the chains that leave `row` with no column at a loss of `loss`.
  void Reach(int row, double loss, Ending& best) {
    if (loss < best.loss) best = {loss, row, nullptr};
    for (const Pairing& offer : std::span(offers_).subspan(
             starts_[row], starts_[row + 1] - starts_[row])) {
      Column& column = columns_[offer.column];
      const double total = loss - offer.gain + column.price;
      if (offer.gain <= 0 || column.settled ||
          total >= std::min(column.loss, best.loss)) {
        continue;
      }
      if (column.holder == nullptr) {
        best = {total, row, &offer};
        continue;
      }
      if (column.loss == kFar) reached_.push_back(offer.column);
      column.loss = total;
      column.via = &offer;
      queue_.emplace_back(total, offer.column);
      std::ranges::push_heap(queue_, std::greater());
    }
  }

  void Add(int new_row) {
    Ending best;
    Reach(new_row, 0, best);
    while (!queue_.empty() && queue_.front().first < best.loss) {
      std::ranges::pop_heap(queue_, std::greater());
      Column& column = columns_[queue_.back().second];
      queue_.pop_back();
      if (column.settled) continue;
      column.settled = true;
      Reach(column.holder->row,
            column.loss + column.holder->gain - column.price, best);
    }

    for (auto [row, pair] = std::tuple(best.row, best.pair);;) {
      const Pairing* given_up = held_[row];
      held_[row] = pair;
      if (pair != nullptr) columns_[pair->column].holder = pair;
      if (row == new_row) break;
      pair = columns_[given_up->column].via;
      row = pair->row;
    }

    for (const int index : reached_) {
      Column& column = columns_[index];
      if (column.settled) column.price += best.loss - column.loss;
      column.loss = kFar;
      column.settled = false;
    }
    reached_.clear();
    queue_.clear();
  }

  // Row r's candidates are offers_[starts_[r]] up to offers_[starts_[r + 1]].
  std::vector<size_t> starts_;
  std::vector<Pairing> offers_;
  std::vector<const Pairing*> held_;
  std::vector<Column> columns_;
  std::vector<int> reached_;
  std::vector<std::pair<double, int>> queue_;
};

}  // namespace

std::vector<Pairing> AssignOptimally(const std::vector<Pairing>& candidates) {
  return Solver(candidates).Solve();
}

std::vector<Pairing> AssignGreedily(std::vector<Pairing> candidates) {
  std::vector<bool> row_taken(CountOf(candidates, &Pairing::row));
  std::vector<bool> column_taken(CountOf(candidates, &Pairing::column));
  std::ranges::stable_sort(candidates, std::greater(), &Pairing::gain);
  std::vector<Pairing> chosen;
  for (const Pairing& pair : candidates) {
    if (pair.gain <= 0 || row_taken[pair.row] || column_taken[pair.column])
      continue;
    row_taken[pair.row] = true;
    column_taken[pair.column] = true;
    chosen.push_back(pair);
  }
  std::ranges::sort(chosen, {}, &Pairing::row);
  return chosen;
}

}  // namespace frcnn
