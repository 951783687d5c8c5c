#include "frcnn/data/json_reader.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <stdexcept>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "frcnn/base/status.h"
#include "frcnn/data/read_options.h"

namespace frcnn::json_reader {
namespace {

void AppendNumbers(Value& value, std::vector<double>& numbers) {
  if (Is(value, json_type::array)) {
    ForEachElement(value,
                   [&](Value& element) { AppendNumbers(element, numbers); });
  } else {
    numbers.push_back(Number(value));
  }
}

// Parses `parts`, joined. `offset_in_text` maps a place there back to `text`.
absl::Status Parse(std::string_view name, std::string_view text,
                   std::initializer_list<std::string_view> parts,
                   absl::FunctionRef<size_t(size_t)> offset_in_text,
                   Parser parse) {
  size_t size = 0;
  for (const std::string_view part : parts) size += part.size();
  std::string json;
  json.reserve(size + simdjson::SIMDJSON_PADDING);
  for (const std::string_view part : parts) json += part;
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document document;
  const simdjson::error_code error =
      parser.iterate(json.data(), json.size(), json.capacity()).get(document);
  FRCNN_REQUIRE(error != simdjson::UTF8_ERROR, name,
                " is not UTF-8 text; save it as that");
  FRCNN_REQUIRE(error == simdjson::SUCCESS, name,
                " is not valid JSON: ", simdjson::error_message(error));
  std::string problem;
  try {
    Value root = document.get_value();
    parse(root);
    if (document.at_end()) return absl::OkStatus();
    problem = "not valid JSON: more text follows the end";
  } catch (const simdjson::simdjson_error& failure) {
    FRCNN_REQUIRE(
        failure.error() != simdjson::INCOMPLETE_ARRAY_OR_OBJECT, name,
        " is not valid JSON: it is cut short, or text follows its end");
    problem = absl::StrCat("not valid JSON: ", failure.what());
  } catch (const std::runtime_error& failure) {
    problem = failure.what();
  }
  const char* location = nullptr;
  const bool located =
      document.current_location().get(location) == simdjson::SUCCESS;
  const std::string_view before =
      text.substr(0, offset_in_text(located ? location - json.data() : size));
  return absl::InvalidArgumentError(absl::StrCat(
      name, ", line ", std::ranges::count(before, '\n') + 1, ", column ",
      before.size() - before.rfind('\n'), ": ", problem));
}

// The place after the quote that ends the string which starts at `at`.
size_t SkipString(std::string_view text, size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\';
  return at + 1;
}

// The next quote or bracket. Long lists of numbers lie between them.
size_t NextMark(const std::string& text, size_t at) {
  return at < text.size() ? at + std::strcspn(text.c_str() + at, "\"[]{}") : at;
}

}  // namespace

void Fail(const std::string& message) { throw std::runtime_error(message); }

std::string_view Token(Value& value) {
  return absl::StripTrailingAsciiWhitespace(value.raw_json_token());
}

void Expect(Value& value, json_type type, std::string_view wanted) {
  if (!Is(value, type))
    Fail(absl::StrCat("expected ", wanted, ", not ",
                      Token(value).substr(0, 40)));
  if (value.current_depth() > kMaxNesting)
    Fail(absl::StrCat("nested over ", kMaxNesting, " levels deep"));
}

void Skip(Value& value) {
  if (Is(value, json_type::array)) {
    ForEachElement(value, Skip);
  } else if (Is(value, json_type::object)) {
    ForEachField(value, [](std::string_view /*key*/, Value& /*field*/) {
      return false;
    });
  }
}

std::string_view Text(Value& value) {
  if (Is(value, json_type::number)) return Token(value);
  Expect(value, json_type::string, "text");
  return value.get_string();
}

double Number(Value& value) {
  double number = 0;
  if (value.get_double().get(number) == simdjson::SUCCESS) return number;
  const std::string_view token = Token(value);
  if (!Is(value, json_type::string) ||
      !absl::SimpleAtod(Text(value), &number) || !std::isfinite(number)) {
    Fail(absl::StrCat("expected a number, not ", token.substr(0, 40)));
  }
  return number;
}

int Count(Value& value) {
  const double number = Number(value);
  if (number < 0 || number > INT32_MAX)
    Fail(absl::StrCat(number, " is out of range"));
  return static_cast<int>(number);
}

bool Flag(Value& value) {
  return Is(value, json_type::boolean) ? value.get_bool().value()
                                       : Number(value) != 0;
}

// Sharing one buffer saves most allocations.
const std::vector<double>& Numbers(Value& value) {
  thread_local std::vector<double> numbers;
  numbers.clear();
  AppendNumbers(value, numbers);
  return numbers;
}

absl::Status ParseText(std::string_view name, std::string_view text,
                       Parser parse, std::string_view skipped) {
  const size_t gap =
      skipped.empty() ? text.size() : skipped.data() - text.data();
  return Parse(
      name, text, {text.substr(0, gap), text.substr(gap + skipped.size())},
      [&](size_t at) { return at < gap ? at : at + skipped.size(); }, parse);
}

ListPieces CutList(const std::string& text, std::string_view key) {
  constexpr size_t kPieceBytes = 1 << 16;
  const std::string_view all = text;
  ListPieces list;
  std::string_view last_string;
  // Where the list starts, and its next piece; 0 until it is found.
  size_t first = 0, next = 0;
  int64_t depth = 0;
  for (size_t at = NextMark(text, 0); at < all.size() && depth <= kMaxNesting;
       at = NextMark(text, at)) {
    const char mark = all[at];
    if (mark == '"') {
      const size_t start = std::exchange(at, SkipString(all, at));
      last_string = all.substr(start + 1, at - start - 2);
      continue;
    }
    ++at;
    if (mark == '[' || mark == '{') {
      if (++depth == 2 && mark == '[' && last_string == key) first = next = at;
    } else if (mark == '\0') {
      break;
    } else if (--depth == 1 && first > 0) {
      list.whole = all.substr(first, at - 1 - first);
      list.pieces.push_back(all.substr(next, at - 1 - next));
      return list;
    } else if (depth == 2 && first > 0 && at - next >= kPieceBytes &&
               text[at] == ',') {
      list.pieces.push_back(all.substr(next, at - next));
      next = at + 1;
    }
  }
  return {};
}

absl::Status ParseList(std::string_view name, std::string_view text,
                       std::string_view piece, Parser parse) {
  // Two brackets put the elements at their depth in `text`.
  return Parse(
      name, text, {"[[", piece, "]]"},
      [&](size_t at) { return piece.data() - text.data() + at - 2; },
      [&](Value& root) {
        ForEachElement(root, [&](Value& list) { ForEachElement(list, parse); });
      });
}

}  // namespace frcnn::json_reader
