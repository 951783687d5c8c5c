// Early returns for functions that return absl::Status or absl::StatusOr.

#ifndef FRCNN_BASE_STATUS_H_
#define FRCNN_BASE_STATUS_H_

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

// Returns `expression`'s status unless it is OK.
#define FRCNN_RETURN_IF_ERROR(expression)                               \
  do {                                                                  \
    if (absl::Status frcnn_status = (expression); !frcnn_status.ok()) { \
      return frcnn_status;                                              \
    }                                                                   \
  } while (false)

// FRCNN_ASSIGN_OR_RETURN(const Tensor y, Convolve(x, ...));
#define FRCNN_ASSIGN_OR_RETURN(target, ...)                             \
  FRCNN_INTERNAL_ASSIGN(FRCNN_INTERNAL_JOIN(result_, __LINE__), target, \
                        __VA_ARGS__)

// Returns InvalidArgument unless `condition` holds. The message is absl::StrCat
// of the other arguments, which are evaluated only on failure.
#define FRCNN_REQUIRE(condition, ...)                               \
  do {                                                              \
    if (!(condition)) [[unlikely]] {                                \
      return absl::InvalidArgumentError(absl::StrCat(__VA_ARGS__)); \
    }                                                               \
  } while (false)

#define FRCNN_INTERNAL_PASTE(a, b) a##b
#define FRCNN_INTERNAL_JOIN(a, b) FRCNN_INTERNAL_PASTE(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define FRCNN_INTERNAL_ASSIGN(result, target, ...)     \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

namespace frcnn {

// `status` with "`context`: " before its message. OK stays OK.
inline absl::Status WithContext(const absl::Status& status,
                                std::string_view context) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

}  // namespace frcnn

#endif  // FRCNN_BASE_STATUS_H_
