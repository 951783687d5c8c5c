#include "frcnn/data/text.h"

#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "simdjson.h"

namespace frcnn {

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text); }

absl::Status ForEachLine(
    std::string_view text,
    absl::FunctionRef<absl::Status(std::string_view line)> visit) {
  FRCNN_REQUIRE(!absl::StrContains(text, '\0'),
                "not UTF-8 text; save the file as that");
  int64_t number = 0;
  for (const std::string_view piece : absl::StrSplit(text, '\n')) {
    // A carriage return also ends a line when it stands alone.
    for (const std::string_view line : absl::StrSplit(
             piece.substr(0, piece.find_last_not_of('\r') + 1), '\r')) {
      ++number;
      if (const absl::Status status = visit(TrimName(line)); !status.ok())
        return WithContext(status, absl::StrCat("line ", number));
    }
  }
  return absl::OkStatus();
}

}  // namespace frcnn
