#include "frcnn/trainer/testing/command_fixture.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "absl/strings/str_format.h"
#include "frcnn/base/file.h"
#include "frcnn/data/shapes.h"

namespace frcnn {

CommandFixture::CommandFixture() {
  const roidb::Roidb shapes =
      GenerateShapes({.train_images = 10, .size = 96}, ShapesSplit::kTrain)
          .value();
  for (int i = 0; i < shapes.images_size(); ++i) {
    std::string xml =
        absl::StrCat("<annotation><filename>", i, ".png</filename>");
    for (const roidb::Object& object : shapes.images(i).objects()) {
      const roidb::Box& box = object.box();
      absl::StrAppendFormat(&xml,
                            "<object><name>%s</name><bndbox>"
                            "<xmin>%f</xmin><ymin>%f</ymin>"
                            "<xmax>%f</xmax><ymax>%f</ymax></bndbox></object>",
                            shapes.categories(object.label() - 1).name(),
                            box.x1() + 1, box.y1() + 1, box.x2(), box.y2());
    }
    EXPECT_OK(WriteFile(home_ / absl::StrCat("set/", i, ".xml"),
                        xml + "</annotation>"));
    EXPECT_OK(WriteFile(home_ / absl::StrCat("set/", i, ".png"),
                        shapes.images(i).encoded()));
  }
}

pid_t CommandFixture::Start(std::string_view command) const {
  const std::string script = absl::StrFormat(
      "export BUILD_WORKING_DIRECTORY='%1$s' FRCNN_CACHE='%1$s/cache' "
      "HF_ENDPOINT='file://%1$s/hub' PATH=\"$PWD/trainer:$PATH\"; "
      "exec %2$s >'%1$s/log' 2>&1 </dev/null",
      home_.string(), command);
  const char* arguments[] = {"sh", "-c", script.c_str(), nullptr};
  pid_t process = 0;
  EXPECT_EQ(posix_spawnp(&process, "sh", nullptr, nullptr,
                         const_cast<char**>(arguments), environ),
            0);
  return process;
}

int CommandFixture::Wait(pid_t process) {
  int status = 0;
  waitpid(process, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void CommandFixture::Expect(int status, std::string_view command,
                            std::string_view text) const {
  EXPECT_EQ(Wait(Start(command)), status) << command << '\n' << Read("log");
  EXPECT_NE(Read("log").find(text), std::string::npos) << command << '\n'
                                                       << Read("log");
}

std::string CommandFixture::Read(const std::filesystem::path& name) const {
  return ReadFile(home_ / name).value_or("");
}

void CommandFixture::AwaitStep(const std::filesystem::path& out,
                               int step) const {
  for (int waited = 0; waited < 60000; ++waited) {
    if (std::ranges::count(Read(out / "metrics.jsonl"), '\n') >= step) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  ADD_FAILURE() << "step " << step << " never came:\n" << Read("log");
}

}  // namespace frcnn
