#include "frcnn/data/notes.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace frcnn {

std::string Counted(int64_t count, std::string_view noun) {
  const std::string_view plural =
      noun.ends_with('x') || noun.ends_with('s') ? "es" : "s";
  return absl::StrCat(count, " ", noun, count == 1 ? "" : plural);
}

void Tally::Add(std::string_view example) {
  constexpr size_t kShown = 3;
  ++count_;
  if (examples_.size() > kShown || std::ranges::count(examples_, example) > 0)
    return;
  examples_.emplace_back(examples_.size() < kShown ? example : "...");
}

std::string Tally::Examples() const { return absl::StrJoin(examples_, ", "); }

void Tally::Report(std::string_view before, std::string_view noun,
                   std::string_view after,
                   std::vector<std::string>& notes) const {
  if (count_ == 0) return;
  notes.push_back(absl::StrCat(before, " ", Counted(count_, noun), " ", after,
                               ": ", Examples()));
}

}  // namespace frcnn
