// Assertions on absl::Status, and scratch folders, for tests.

#ifndef FRCNN_BASE_TESTING_H_
#define FRCNN_BASE_TESTING_H_

#include <filesystem>
#include <string>
#include <string_view>

#include "frcnn/base/status.h"
#include "gtest/gtest.h"

#define ASSERT_OK(...) \
  ASSERT_EQ(::frcnn::StatusOf(__VA_ARGS__), absl::OkStatus())
#define EXPECT_OK(...) \
  EXPECT_EQ(::frcnn::StatusOf(__VA_ARGS__), absl::OkStatus())

// Expects an error whose message contains `text`.
#define EXPECT_ERROR(expression, text) \
  EXPECT_TRUE(::frcnn::FailsWith(::frcnn::StatusOf(expression), text))

namespace frcnn {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

inline testing::AssertionResult FailsWith(const absl::Status& status,
                                          std::string_view text) {
  if (!status.ok() && status.message().find(text) != std::string_view::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "expected an error with \"" << text << "\", got " << status;
}

// An empty folder that belongs to the running test.
inline std::filesystem::path FreshDirectory(std::string_view name = "files") {
  const testing::TestInfo& test =
      *testing::UnitTest::GetInstance()->current_test_info();
  std::filesystem::path path = std::filesystem::path(testing::TempDir()) /
                               test.test_suite_name() / test.name() / name;
  std::filesystem::remove_all(path);
  std::filesystem::create_directories(path);
  return path;
}

}  // namespace frcnn

#endif  // FRCNN_BASE_TESTING_H_
