// Plain text files, line by line.

#ifndef FRCNN_DATA_TEXT_H_
#define FRCNN_DATA_TEXT_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace frcnn {

bool IsUtf8(std::string_view text);

// Calls `visit` on each line, whatever ends it, without the spaces around it.
// Stops at the first error, which it returns with the line's number. UTF-16 is
// an error too.
absl::Status ForEachLine(
    std::string_view text,
    absl::FunctionRef<absl::Status(std::string_view line)> visit);

}  // namespace frcnn

#endif  // FRCNN_DATA_TEXT_H_
