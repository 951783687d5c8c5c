#include "frcnn/trainer/report/event_file.h"

#include <bit>
#include <cerrno>
#include <string>
#include <string_view>
#include <utility>

#include "absl/crc/crc32c.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "frcnn/base/status.h"

namespace frcnn {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename T>
std::string BytesOf(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

// A record is its length and its contents, each followed by this.
std::string WithMaskedCrc(const std::string& bytes) {
  const auto crc = static_cast<uint32_t>(absl::ComputeCrc32c(bytes));
  return bytes + BytesOf<uint32_t>(std::rotr(crc, 15) + 0xa282ead8);
}

std::string Tag(std::string_view name) {
  if (absl::ConsumePrefix(&name, kValidationPrefix))
    return absl::StrCat("validation/", name);
  if (name == "lr" || name == "gradient_norm" || name == "seconds")
    return absl::StrCat("train/", name);
  return absl::StrCat("loss/", name == "loss" ? "total" : name);
}

}  // namespace

absl::StatusOr<EventFile> EventFile::Start(const std::filesystem::path& folder,
                                           int64_t steps) {
  // TensorBoard reads a folder's files in the order of their names.
  const int64_t now = absl::ToUnixMicros(absl::Now());
  EventFile file(folder /
                 absl::StrFormat("events.out.tfevents.%010d.%06d.frcnn",
                                 now / 1'000'000, now % 1'000'000));
  tensorboard::Event version;
  version.set_file_version("brain.Event:2");
  FRCNN_RETURN_IF_ERROR(file.Write(version));
  tensorboard::Event start;
  start.set_step(steps + 1);
  start.mutable_session_log()->set_status(tensorboard::SessionLog::START);
  FRCNN_RETURN_IF_ERROR(file.Write(start));
  return file;
}

absl::Status EventFile::Add(int64_t step, const Figures& figures) {
  tensorboard::Event event;
  event.set_step(step);
  for (const auto& [name, value] : figures) {
    tensorboard::Summary::Value& scalar = *event.mutable_summary()->add_value();
    scalar.set_tag(Tag(name));
    scalar.set_simple_value(value);
  }
  return Write(std::move(event));
}

absl::Status EventFile::Write(tensorboard::Event event) {
  event.set_wall_time(absl::ToDoubleSeconds(absl::Now() - absl::UnixEpoch()));
  const std::string bytes = event.SerializeAsString();
  file_ << WithMaskedCrc(BytesOf<uint64_t>(bytes.size()))
        << WithMaskedCrc(bytes) << std::flush;
  if (file_) return absl::OkStatus();
  return absl::ErrnoToStatus(errno ? errno : EIO,
                             absl::StrCat("cannot write ", path_.string()));
}

}  // namespace frcnn
