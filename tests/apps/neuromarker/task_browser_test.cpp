// The task's page in Chromium, before an observer who sees only its pixels and presses real keys.

#include <csignal>
#include <filesystem>

#include <gmock/gmock.h>

#include "browser.hpp"
#include "numerus/tables/table.hpp"
#include "task_support.hpp"

namespace numerus::test::dot_page {

using nlohmann::json;
using testing::HasSubstr;

/// Queues each screen that the page shows, with its text and its patches of blue and of yellow.
constexpr const char* eyes = R"js({
  function patches(isColor) {
    const field = document.querySelector("canvas");
    const {data, width} = field.getContext("2d").getImageData(0, 0, field.width, field.height);
    const unseen = new Uint8Array(data.length / 4);
    for (let k = 0; k < unseen.length; ++k) unseen[k] = data[4 * k + 3] > 127 && isColor(data, 4 * k);
    const areas = [];
    for (let first = unseen.indexOf(1); first >= 0; first = unseen.indexOf(1, first)) {
      let area = 0;
      for (const stack = [first]; stack.length; ) {
        const k = stack.pop();
        if (!unseen[k]) continue;
        unseen[k] = 0;
        ++area;
        stack.push(k - 1, k + 1, k - width, k + width);
      }
      areas.push(area);
    }
    return areas;
  }
  const seen = [];
  let wake = () => {};
  new MutationObserver(() => {
    const name = document.body.dataset.screen;
    const looks = name === "dots" || name === "question";
    seen.push({name, text: document.body.innerText,
               blue: looks ? patches((rgb, k) => rgb[k + 2] > 200 && rgb[k] < 50) : [],
               yellow: looks ? patches((rgb, k) => rgb[k + 2] < 50 && rgb[k] > 200) : []});
    wake();
  }).observe(document, {subtree: true, attributeFilter: ["data-screen"]});
  window.nextScreen = async () => {
    if (!seen.length) await new Promise((resolve) => { wake = resolve; });
    return seen.shift();
  };
})js";

class TaskPage : public testing::Test {
 protected:
  TaskPage() {
    browser.call("Page.addScriptToEvaluateOnNewDocument", {{"source", eyes}});
    resize(1000, 700);
  }

  void resize(int width, int height) {
    browser.call(
        "Emulation.setDeviceMetricsOverride",
        {{"width", width}, {"height", height}, {"deviceScaleFactor", 1}, {"mobile", false}});
  }

  json next(const std::string& name) {
    json screen = browser.evaluate("nextScreen()");
    if (screen["name"] == name) return screen;
    throw std::runtime_error("expected " + name + ", but saw " + screen.dump());
  }

  std::string text_of(const std::string& name) { return next(name)["text"]; }

  json watch_dots() {
    next("fixation");
    json dots = next("dots");
    std::this_thread::sleep_for(
        std::chrono::milliseconds(160));  // A quicker press would not count.
    return dots;
  }

  arma::vec column(const std::string& name) {
    const tables::Table table = tables::read_table(file);
    return table.numbers(table.column(name));
  }

  ScratchFolder folder;
  std::filesystem::path file = folder / "sub-01_dots.tsv";
  Browser browser;
};

double summed(const json& areas) { return arma::accu(arma::vec(areas.get<std::vector<double>>())); }

TEST_F(TaskPage, RecordsWhatAnObserverSawAndPressed) {
  RunningTask task(folder.path(), "sub-01", {"--display-ms=100", "--fixation-ms=50"});
  browser.open(task.address);
  arma::mat seen(45, 5);
  for (arma::uword trial = 0; trial < 45; ++trial) {
    if (trial == 0 || trial == 5) {
      EXPECT_THAT(text_of("instructions"), HasSubstr(trial == 0 ? "5 trials" : "40 trials"));
      browser.press(" ");
    }
    const json dots = watch_dots();
    const double blue = dots["blue"].size();
    const double yellow = dots["yellow"].size();
    const bool right = std::max(blue / yellow, yellow / blue) > 1.22;
    browser.press((blue > yellow) == right ? "f" : "J");
    const json blank = next("question");
    EXPECT_EQ(blank["blue"].size() + blank["yellow"].size(), 0U);
    if (trial < 5) {
      EXPECT_THAT(text_of("feedback"), HasSubstr(right ? "Right" : "Wrong"));
    }
    seen.row(trial) = {blue, yellow, right ? 1.0 : 0.0, summed(dots["blue"]),
                       summed(dots["yellow"])};
  }
  next("done");
  const Outcome outcome = task.process().wait();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("Weber fraction by QUEST 0.2"));

  EXPECT_TRUE(arma::all(column("n_blue") == seen.col(0)));
  EXPECT_TRUE(arma::all(column("n_yellow") == seen.col(1)));
  EXPECT_TRUE(arma::all(column("correct") == seen.col(2)));
  // The pixels at a dot's edge are partly covered.
  EXPECT_TRUE(arma::approx_equal(column("area_blue"), seen.col(3), "reldiff", 0.02));
  EXPECT_TRUE(arma::approx_equal(column("area_yellow"), seen.col(4), "reldiff", 0.02));
  EXPECT_EQ(arma::accu(seen.col(0).tail(40) > seen.col(1).tail(40)), 20U);
}

TEST_F(TaskPage, GoesOnInTheSameTabAfterResume) {
  const std::vector<std::string> options = {"--practice=0", "--trials=2", "--display-ms=100",
                                            "--fixation-ms=50"};
  std::optional<RunningTask> task(std::in_place, folder.path(), "sub-01", options);
  browser.open(task->address);
  next("instructions");
  browser.press(" ");
  watch_dots();
  next("question");
  task->process().signal(SIGKILL);
  task->process().wait();
  browser.press("f");
  EXPECT_THAT(text_of("error"), HasSubstr("--resume"));

  std::vector<std::string> resumed = options;
  resumed.emplace_back("--resume");
  task.emplace(folder.path(), "sub-01", resumed);
  browser.press(" ");
  watch_dots();
  next("question");
  browser.press("j");
  next("done");
  EXPECT_THAT(column("trial"), testing::ElementsAre(1, 2));
}

TEST_F(TaskPage, TimesThePapersDisplayAndSurvivesMishaps) {
  RunningTask task(folder.path(), "sub-01", {"--practice=0", "--trials=4", "--keys=b,y"});
  browser.open(task.address);
  next("instructions");
  browser.press(" ");

  // Another key is no answer, and a late answer is timed from the onset.
  watch_dots();
  browser.press("f");
  next("question");
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  browser.press("y");

  // A browser that stalls shows the dots for longer, and the file says so.
  watch_dots();
  browser.evaluate("for (const end = performance.now() + 1200; performance.now() < end; );");
  browser.press("b");
  next("question");

  // A reload, into a window too small for the field, gives the same numbers in a new layout.
  const json before = watch_dots();
  resize(500, 300);
  browser.open(task.address);
  EXPECT_THAT(text_of("instructions"), HasSubstr("2 trials to go"));
  browser.press(" ");
  const json after = watch_dots();
  EXPECT_EQ(after["blue"].size(), before["blue"].size());
  EXPECT_NEAR(summed(after["blue"]) / summed(before["blue"]), 0.25, 0.02);
  browser.press("b");
  next("question");

  // Dots that may have been hidden are shown again, and take no answer.
  watch_dots();
  browser.evaluate("document.dispatchEvent(new Event('visibilitychange'))");
  browser.press("b");
  next("question");
  next("paused");
  browser.press(" ");

  // An answer that cannot be saved is kept until it can.
  watch_dots();
  folder.write(file.filename(), "in the way");
  browser.press("y");
  next("question");
  EXPECT_THAT(text_of("error"), HasSubstr("Move it away"));
  std::filesystem::remove(file);
  browser.press(" ");
  next("done");

  EXPECT_THAT(column("showing"), testing::ElementsAre(1, 1, 2, 2));
  EXPECT_GE(column("rt_ms")[0], 1030);
  const arma::vec shown = column("display_ms");
  EXPECT_GE(shown[1], 1150);
  // A busy machine can delay the end of a display, but never hasten it.
  EXPECT_THAT(shown.min(), testing::AllOf(testing::Gt(725), testing::Lt(900)));
}

}  // namespace numerus::test::dot_page
