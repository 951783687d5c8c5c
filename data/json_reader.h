// Walks JSON with simdjson, without building a tree. simdjson reports by
// exception, and so does all of this, as far as ParseText and ParseList.

#ifndef FRCNN_DATA_JSON_READER_H_
#define FRCNN_DATA_JSON_READER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "simdjson.h"

namespace frcnn::json_reader {

using simdjson::ondemand::json_type;
using Value = simdjson::ondemand::value;

[[noreturn]] void Fail(const std::string& message);

// As written.
std::string_view Token(Value& value);

inline bool Is(Value& value, json_type type) {
  json_type actual{};
  return value.type().get(actual) == simdjson::SUCCESS && actual == type;
}

// Also enforces kMaxNesting.
void Expect(Value& value, json_type type, std::string_view wanted);

// Checks the brackets and depth of a value that is not needed.
void Skip(Value& value);

template <typename Visitor>
void ForEachElement(Value& value, Visitor visit) {
  Expect(value, json_type::array, "a list");
  for (Value element : value.get_array()) visit(element);
}

// Calls `visit(key, value)`, which returns false for keys that it does not
// read. A null counts as absent.
template <typename Visitor>
void ForEachField(Value& value, Visitor visit) {
  Expect(value, json_type::object, "an object");
  for (simdjson::ondemand::field field : value.get_object()) {
    const std::string_view key = field.escaped_key();
    if (Token(field.value()) != "null" && !visit(key, field.value()))
      Skip(field.value());
  }
}

// Converters often leave numbers in quotes, so these take either.
std::string_view Text(Value& value);
double Number(Value& value);
// From 0 to INT32_MAX.
int Count(Value& value);
bool Flag(Value& value);

// All the numbers in `value`, however they are grouped into lists. Valid until
// the thread's next call.
const std::vector<double>& Numbers(Value& value);

using Parser = absl::FunctionRef<void(Value&)>;

// Calls `parse` on the one value of `text`, as if `skipped`, a part of `text`,
// were not there. Errors start with `name`, and give the line.
absl::Status ParseText(std::string_view name, std::string_view text,
                       Parser parse, std::string_view skipped = {});

// A long list is much quicker to read in pieces: they fit in the cache, and
// threads can share them.
struct ListPieces {
  // All that is between the brackets.
  std::string_view whole;
  // Runs of whole elements, in order.
  std::vector<std::string_view> pieces;
};

// Of the list under `key` in the object that is `text`. Empty if there is none.
ListPieces CutList(const std::string& text, std::string_view key);

// Calls `parse` on each element of one of the pieces of `text`.
absl::Status ParseList(std::string_view name, std::string_view text,
                       std::string_view piece, Parser parse);

}  // namespace frcnn::json_reader

#endif  // FRCNN_DATA_JSON_READER_H_
