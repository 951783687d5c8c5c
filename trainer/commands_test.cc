// The binaries, run as a user runs them, on a small VOC folder.

#include <filesystem>
#include <string>

#include "frcnn/base/file.h"
#include "frcnn/data/image.h"
#include "frcnn/trainer/testing/command_fixture.h"
#include "gmock/gmock.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

using Commands = CommandFixture;

TEST_F(Commands, TrainEvalAndDetectAgree) {
  Expect(0, absl::StrCat(kTrainCommand, " --val=set --steps=200 --threads=1"),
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

TEST_F(Commands, ProfileTimesEachLayerAndChangesNothing) {
  const std::string command =
      absl::StrCat(kTrainCommand, " --steps=2 --threads=1");
  Expect(0, command + " --out=plain", "Done");
  Expect(0, command + " --out=profiled --profile", "Done");
  EXPECT_EQ(Read("plain/model_final.safetensors"),
            Read("profiled/model_final.safetensors"));
  // A share, and then milliseconds, GFLOP/s and a share of the peak for each
  // pass.
  EXPECT_THAT(Read("log"),
              testing::ContainsRegex("\nroi_heads.box_head.fc6 +[0-9.]+%( "
                                     "+[0-9.]+ +[0-9]+ +[0-9]+%){2}\n"));
  EXPECT_THAT(Read("log"),
              testing::ContainsRegex("peak is [1-9][0-9]* GFLOP/s"));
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
  Expect(1, kTrainCommand, "3.xml");
  EXPECT_FALSE(fs::exists(home_ / "runs"));
}

}  // namespace
}  // namespace frcnn
