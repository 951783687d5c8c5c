// The binaries, run as a user runs them, on a small VOC folder.

#include <spawn.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <thread>

#include "absl/strings/str_format.h"
#include "frcnn/base/file.h"
#include "frcnn/base/testing.h"
#include "frcnn/data/image.h"
#include "frcnn/data/shapes.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::string_view kTrain =
    "train --data=set --preset=faster_rcnn_tiny --batch=2";

class Commands : public testing::Test {
 protected:
  Commands() {
    const roidb::Roidb shapes =
        GenerateShapes({.train_images = 10, .size = 96}, ShapesSplit::kTrain)
            .value();
    for (int i = 0; i < shapes.images_size(); ++i) {
      std::string xml =
          absl::StrCat("<annotation><filename>", i, ".png</filename>");
      for (const roidb::Object& object : shapes.images(i).objects()) {
        const roidb::Box& box = object.box();
        absl::StrAppendFormat(
            &xml,
            "<object><name>%s</name><bndbox><xmin>%f</xmin><ymin>%f</"
            "ymin><xmax>%f</xmax><ymax>%f</ymax></bndbox></object>",
            shapes.categories(object.label() - 1).name(), box.x1() + 1,
            box.y1() + 1, box.x2(), box.y2());
      }
      EXPECT_OK(WriteFile(home_ / absl::StrCat("set/", i, ".xml"),
                          xml + "</annotation>"));
      EXPECT_OK(WriteFile(home_ / absl::StrCat("set/", i, ".png"),
                          shapes.images(i).encoded()));
    }
  }

  // As `bazel run` would from `home_`, with a hub that has nothing.
  pid_t Start(std::string_view command) const {
    const std::string script = absl::StrFormat(
        "export BUILD_WORKING_DIRECTORY='%1$s' FRCNN_CACHE='%1$s/cache' "
        "HF_ENDPOINT='file://%1$s/hub'; exec trainer/%2$s >'%1$s/log' 2>&1",
        home_.string(), command);
    const char* arguments[] = {"sh", "-c", script.c_str(), nullptr};
    pid_t process = 0;
    EXPECT_EQ(posix_spawnp(&process, "sh", nullptr, nullptr,
                           const_cast<char**>(arguments), environ),
              0);
    return process;
  }

  // The exit status, or -1 after a signal.
  static int Wait(pid_t process) {
    int status = 0;
    waitpid(process, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  void Expect(int status, std::string_view command,
              std::string_view text) const {
    EXPECT_EQ(Wait(Start(command)), status) << command << '\n' << Read("log");
    EXPECT_NE(Read("log").find(text), std::string::npos) << command << '\n'
                                                         << Read("log");
  }

  std::string Read(const fs::path& name) const {
    return ReadFile(home_ / name).value_or("");
  }

  // Sends `signal` once the run in `out` has logged `step`.
  int Interrupt(std::string_view command, const fs::path& out, int step,
                int signal) const {
    const pid_t process = Start(command);
    for (int waited = 0;
         waited < 30000 &&
         std::ranges::count(Read(out / "metrics.jsonl"), '\n') < step;
         ++waited) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    kill(process, signal);
    return Wait(process);
  }

  const fs::path home_ = FreshDirectory();
};

TEST_F(Commands, AKilledRunEndsWithTheSameBits) {
  const std::string train = absl::StrCat(kTrain, " --steps=60 --threads=2");
  Expect(0, train + " --out=whole", "model_final.safetensors");
  const std::string broken = train + " --out=broken --checkpoint_every=4";
  EXPECT_EQ(Interrupt(broken, "broken", 8, SIGKILL), -1);
  EXPECT_EQ(Interrupt(broken, "broken", 19, SIGTERM), 1);
  EXPECT_NE(Read("log").find("run the same command"), std::string::npos);
  EXPECT_EQ(Interrupt(broken, "broken", 30, SIGKILL), -1);
  Expect(0, broken, "Resuming after step");
  ASSERT_FALSE(Read("whole/model_final.safetensors").empty());
  EXPECT_TRUE(Read("whole/model_final.safetensors") ==
              Read("broken/model_final.safetensors"));
  EXPECT_EQ(std::ranges::count(Read("broken/metrics.jsonl"), '\n'), 60);
  Expect(0, broken, "finished");
  Expect(1, broken + " --lr=0.1", "learning_rate");
}

TEST_F(Commands, TrainEvalAndDetectAgree) {
  Expect(0, absl::StrCat(kTrain, " --val=set --steps=200 --threads=1"),
         "runs/set/model_final.safetensors");
  const json trained = json::parse(Read("runs/set/eval.json"));
  EXPECT_GT(trained["bbox"]["AP50"], 0.3);
  const std::string metrics = Read("runs/set/metrics.jsonl");
  const json first = json::parse(metrics.substr(0, metrics.find('\n')));
  for (const char* key :
       {"step", "loss", "rpn_box", "box_class", "lr", "seconds"})
    EXPECT_GT(first[key], 0) << key;

  const std::string model =
      " --threads=1 --model=runs/set/model_final.safetensors";
  Expect(0,
         "eval --data=set --json=ran.json --save_results=results.json" + model,
         "AP50");
  Expect(0, "eval --data=set --json=read.json --results=results.json", "AP50");
  EXPECT_EQ(json::parse(Read("ran.json")), trained);
  EXPECT_NEAR(json::parse(Read("read.json"))["bbox"]["AP"],
              trained["bbox"]["AP"], 1e-9);

  Expect(0,
         "detect set --json=found.json --draw=drawn --min_score=0.01" + model,
         "in 10 images");
  const json found = json::parse(Read("found.json"));
  const json results = json::parse(Read("results.json"));
  ASSERT_EQ(found.size(), results.size());
  EXPECT_EQ(found[0]["file"], "set/0.png");
  for (int i = 0; i < 4; ++i)
    EXPECT_NEAR(found[0]["bbox"][i], results[0]["bbox"][i], 1e-3);
  EXPECT_NE(ReadImage(home_ / "drawn/0.png").value().rgb,
            ReadImage(home_ / "set/0.png").value().rgb);

  Expect(1, "detect set --draw=set" + model, "would replace the input");
  Expect(1, "eval --data=set --results=results.json --json=results.json",
         "would replace an input");
  Expect(1, "detect set/0.xml set/1.png" + model, "1 of 2 images");
  Expect(0, "train --data=set --steps=2 --init=runs/set/model_best.safetensors",
         "this one uses runs/set-2");
}

TEST_F(Commands, BadInputGetsOneMessageAndWritesNothing) {
  Expect(0, "train --help", "--preset");
  Expect(1, "train --data=absent", "absent");
  Expect(1, "train --data=set --set='solver { learning_rat: 1 }'",
         "Did you mean `solver { learning_rate }`?");
  Expect(1, "train --data=set --preset=fastest", "no preset fastest");
  Expect(1, "train --data=set --epochs=3", "epochs");
  Expect(1, "train set", "unexpected argument");
  Expect(1, "train --data=set",
         "cannot download the pretrained weights timm/resnet18.a1_in1k");
  Expect(1, "detect --model=set/0.png set", "not a safetensors file");
  ASSERT_OK(WriteFile(home_ / "set/3.xml", "<annotation><object>"));
  Expect(1, kTrain, "3.xml");
  EXPECT_FALSE(fs::exists(home_ / "runs"));
}

}  // namespace
}  // namespace frcnn
