#include "frcnn/trainer/report/analysis.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace frcnn {
namespace {

constexpr int kMistakesFromAnImage = 2;

double ScoreOf(int threshold) { return 1.0 * threshold / Hits::kThresholds; }

// The greatest threshold that `score` reaches.
int ThresholdOf(double score) {
  int threshold =
      std::clamp(score * Hits::kThresholds + 1, 0.0, Hits::kThresholds - 1.0);
  while (threshold > 0 && score < ScoreOf(threshold)) --threshold;
  return threshold;
}

void CountHits(const roidb::Image& image, std::span<const roidb::Object> found,
               Analysis& analysis) {
  const auto tallies = [&](const roidb::Object& object) {
    return std::array{&analysis.all, &analysis.classes.at(object.label() - 1)};
  };
  for (const roidb::Object& object : image.objects()) {
    for (Hits* hits : tallies(object)) hits->objects += Counts(object);
  }
  const std::vector<Verdict> verdicts = Judge(image, found);
  for (size_t i = 0; i < found.size(); ++i) {
    if (verdicts[i].kind == Verdict::kIgnored) continue;
    for (Hits* hits : tallies(found[i])) {
      auto& counts =
          verdicts[i].kind == Verdict::kCorrect ? hits->correct : hits->wrong;
      ++counts[ThresholdOf(found[i].score())];
    }
  }
}

void AccumulateDownwards(Hits& hits) {
  for (auto* counts : {&hits.correct, &hits.wrong})
    std::partial_sum(counts->rbegin(), counts->rend(), counts->rbegin());
}

struct Mistakes {
  std::vector<Miss> misses;
  std::vector<FalseAlarm> false_alarms;
};

// Also counts the image in `analysis.confusion`.
Mistakes FindMistakes(int index, const roidb::Image& image,
                      std::span<const roidb::Object> found, double threshold,
                      Analysis& analysis) {
  Mistakes mistakes;
  std::vector<Miss> candidates(image.objects_size());
  std::vector<int> taken_for(image.objects_size());
  const std::vector<Verdict> at_any_score = Judge(image, found);
  const std::vector<Verdict> verdicts = Judge(image, found, threshold);
  for (int i = 0; i < std::ssize(found); ++i) {
    if (at_any_score[i].kind == Verdict::kCorrect)
      candidates[at_any_score[i].object].score = found[i].score();
    const auto [kind, object] = verdicts[i];
    if (kind == Verdict::kIgnored) continue;
    if (kind == Verdict::kCorrect || kind == Verdict::kWrongClass) {
      taken_for[object] = found[i].label();
    } else {
      ++analysis.confusion[{0, found[i].label()}];
    }
    if (kind == Verdict::kWrongClass ||
        (kind == Verdict::kMisplaced && candidates[object].detection < 0))
      candidates[object].detection = i;
    if (kind != Verdict::kCorrect)
      mistakes.false_alarms.push_back({index, i, verdicts[i]});
  }
  for (int j = 0; j < image.objects_size(); ++j) {
    const roidb::Object& object = image.objects(j);
    if (!Counts(object)) continue;
    ++analysis.confusion[{object.label(), taken_for[j]}];
    if (taken_for[j] != object.label()) {
      mistakes.misses.push_back(
          {index, j, candidates[j].score, candidates[j].detection});
    }
  }
  return mistakes;
}

// Adds the first of one image's `mistakes`, by `key`, to the first of all.
template <typename Mistake, typename Key>
void KeepWorst(std::vector<Mistake> mistakes, Key key, int most,
               std::vector<Mistake>& worst) {
  const auto cut = [&](std::vector<Mistake>& list, int length) {
    std::ranges::stable_sort(list, {}, key);
    if (std::ssize(list) > length) list.resize(length);
  };
  cut(mistakes, kMistakesFromAnImage);
  worst.insert(worst.end(), mistakes.begin(), mistakes.end());
  cut(worst, most);
}

}  // namespace

double Hits::F1(int threshold) const {
  if (correct[threshold] == 0) return 0;
  return 2.0 * correct[threshold] /
         (objects + correct[threshold] + wrong[threshold]);
}

int Hits::Suggestion() const {
  std::vector<int> best = {1};
  for (int threshold = 2; threshold < kThresholds; ++threshold) {
    if (F1(threshold) < F1(best[0])) continue;
    if (F1(threshold) > F1(best[0])) best.clear();
    best.push_back(threshold);
  }
  return best[best.size() / 2];
}

Analysis Analyze(const roidb::Roidb& truth, DetectionLists found, int worst) {
  Analysis analysis = {.classes = std::vector<Hits>(truth.categories_size())};
  for (int i = 0; i < truth.images_size(); ++i) {
    if (!truth.images(i).unlabelled())
      CountHits(truth.images(i), found[i], analysis);
  }
  AccumulateDownwards(analysis.all);
  for (Hits& hits : analysis.classes) AccumulateDownwards(hits);

  const double threshold = ScoreOf(analysis.all.Suggestion());
  const auto nearness = [&](const Miss& miss) {
    return std::pair(
        miss.score,
        -BoxOf(truth.images(miss.image).objects(miss.object)).area());
  };
  const auto doubt = [&](const FalseAlarm& alarm) {
    return -found[alarm.image][alarm.detection].score();
  };
  for (int i = 0; i < truth.images_size(); ++i) {
    if (truth.images(i).unlabelled()) continue;
    Mistakes mistakes =
        FindMistakes(i, truth.images(i), found[i], threshold, analysis);
    KeepWorst(std::move(mistakes.misses), nearness, worst, analysis.misses);
    KeepWorst(std::move(mistakes.false_alarms), doubt, worst,
              analysis.false_alarms);
  }
  return analysis;
}

}  // namespace frcnn
