#include "frcnn/trainer/profile_table.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace frcnn {
namespace {

std::string Cells(const Profile::Cost& cost, const MachineLimits& limits) {
  if (cost.seconds == 0) return std::string(27, ' ');
  if (cost.work.flops == 0)
    return absl::StrFormat("%12.1f%15s", 1e3 * cost.seconds, "");
  return absl::StrFormat(
      "%12.1f%9.0f%5.0f%%", 1e3 * cost.seconds,
      1e-9 * cost.work.direct_flops / cost.seconds,
      100 * cost.work.flops / cost.seconds / limits.flops_per_second);
}

void Add(const Profile::Cost& cost, Profile::Cost& sum) {
  sum.seconds += cost.seconds;
  sum.work += cost.work;
}

}  // namespace

std::string ProfileTable(std::span<const Profile::Part> parts,
                         const MachineLimits& limits) {
  Profile::Part total = {.name = "total"};
  int width = 5;
  for (const Profile::Part& part : parts) {
    Add(part.forward, total.forward);
    Add(part.backward, total.backward);
    width = std::max<int>(width, part.name.size());
  }
  Profile::Cost all = total.forward;
  Add(total.backward, all);

  std::string table = absl::StrFormat("%-*s%7s%12s%9s%6s%12s%9s%6s\n", width,
                                      "part", "share", "forward ms", "GFLOP/s",
                                      "peak", "backward ms", "GFLOP/s", "peak");
  const auto add_line = [&](const Profile::Part& part) {
    absl::StrAppendFormat(
        &table, "%-*s%6.1f%%%s%s", width, part.name,
        100 * (part.forward.seconds + part.backward.seconds) / all.seconds,
        Cells(part.forward, limits), Cells(part.backward, limits));
    absl::StripTrailingAsciiWhitespace(&table);
    table += '\n';
  };
  std::ranges::for_each(parts, add_line);
  add_line(total);
  absl::StrAppendFormat(&table,
                        "\nThis machine's peak is %.0f GFLOP/s and %.1f GB/s, "
                        "at which %.2f GFLOP "
                        "and %.3f GB would take %.3f s.",
                        1e-9 * limits.flops_per_second,
                        1e-9 * limits.bytes_per_second, 1e-9 * all.work.flops,
                        1e-9 * all.work.bytes,
                        all.work.flops / limits.flops_per_second +
                            all.work.bytes / limits.bytes_per_second);
  return table;
}

}  // namespace frcnn
