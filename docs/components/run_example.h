// What the tests that examples.awk writes have in common.

#ifndef FRCNN_DOCS_COMPONENTS_RUN_EXAMPLE_H_
#define FRCNN_DOCS_COMPONENTS_RUN_EXAMPLE_H_

#include <iostream>  // IWYU pragma: export
#include <sstream>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "frcnn/base/status.h"  // IWYU pragma: export
#include "frcnn/base/testing.h"
#include "gtest/gtest.h"  // IWYU pragma: export

namespace frcnn {

inline void ExpectToPrint(absl::FunctionRef<absl::Status()> example,
                          std::string_view output) {
  std::stringbuf printed;
  std::streambuf* const console = std::cout.rdbuf(&printed);
  const absl::Status status = example();
  std::cout.rdbuf(console);
  EXPECT_EQ(printed.str(), output);
  EXPECT_OK(status);
}

}  // namespace frcnn

#endif  // FRCNN_DOCS_COMPONENTS_RUN_EXAMPLE_H_
