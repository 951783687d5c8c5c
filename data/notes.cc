#include "frcnn/data/notes.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace frcnn {
namespace {

std::string FirstFew(std::span<const Problem::Case> cases) {
  constexpr size_t kShown = 3;
  std::vector<std::string> shown;
  for (const Problem::Case& item : cases) {
    std::string text = item.is_file
                           ? item.name.substr(item.name.find_last_of("/\\") + 1)
                           : item.name;
    if (!item.detail.empty()) absl::StrAppend(&text, " (", item.detail, ")");
    if (std::ranges::count(shown, text) > 0) continue;
    shown.push_back(shown.size() < kShown ? text : "...");
    if (shown.size() > kShown) break;
  }
  return absl::StrJoin(shown, ", ");
}

}  // namespace

std::string Counted(int64_t count, std::string_view noun) {
  const std::string_view plural =
      noun.ends_with('x') || noun.ends_with('s') ? "es" : "s";
  return absl::StrCat(count, " ", noun, count == 1 ? "" : plural);
}

std::string Problem::Line() const {
  return cases.empty() ? summary : absl::StrCat(summary, ": ", FirstFew(cases));
}

void Findings::Add(Problem problem) {
  if (!problem.fatal) notes.push_back(problem.Line());
  problems.push_back(std::move(problem));
}

void Findings::Append(const Findings& other) {
  notes.insert(notes.end(), other.notes.begin(), other.notes.end());
  problems.insert(problems.end(), other.problems.begin(), other.problems.end());
}

absl::Status Findings::status() const {
  const auto fatal = std::ranges::find_if(problems, &Problem::fatal);
  if (fatal == problems.end()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(fatal->Line(), fatal->Line().ends_with("...") ? " " : ". ",
                   fatal->remedy));
}

void Tally::Add(std::string_view name) {
  Add(Problem::Case{std::string(name)});
}

void Tally::AddFile(std::string_view path, std::string_view detail) {
  Add({std::string(path), std::string(detail), /*is_file=*/true});
}

void Tally::Add(Problem::Case added) {
  ++count_;
  if (cases_.empty() || cases_.back() != added)
    cases_.push_back(std::move(added));
}

std::string Tally::Examples() const { return FirstFew(cases_); }

void Tally::Report(std::string_view before, std::string_view noun,
                   std::string_view after,
                   std::vector<std::string>& notes) const {
  Findings findings;
  Report(before, noun, after, "", findings);
  notes.insert(notes.end(), findings.notes.begin(), findings.notes.end());
}

void Tally::Report(std::string_view before, std::string_view noun,
                   std::string_view after, std::string_view remedy,
                   Findings& findings) const {
  if (count_ == 0) return;
  findings.Add({absl::StrCat(before, " ", Counted(count_, noun), " ", after),
                std::string(remedy), cases_});
}

void Tally::Refuse(std::string_view summary, std::string_view remedy,
                   Findings& findings) const {
  if (count_ > 0)
    findings.Add(
        {std::string(summary), std::string(remedy), cases_, /*fatal=*/true});
}

void RefuseUnreadable(std::span<const std::filesystem::path> files,
                      std::span<const absl::Status> statuses,
                      Findings& findings) {
  Tally unreadable;
  for (size_t i = 0; i < files.size(); ++i) {
    if (!statuses[i].ok())
      unreadable.AddFile(files[i].native(), statuses[i].message());
  }
  unreadable.Refuse(absl::StrCat(Counted(unreadable.count(), "annotation file"),
                                 " cannot be read"),
                    "Correct or remove them", findings);
}

}  // namespace frcnn
