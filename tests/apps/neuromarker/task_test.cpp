// The dot comparison's design, file and server, with no browser.

#include <csignal>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include <gmock/gmock.h>
#include <httplib.h>
#include <nlohmann/json.hpp>

#include "neuromarker/task/session.hpp"
#include "numerus/stats/weber.hpp"
#include "numerus/store/result.hpp"
#include "numerus/tables/table.hpp"
#include "support/errors.hpp"
#include "task_support.hpp"

namespace numerus::test::dot_task {

using neuromarker::DotTrial;
using neuromarker::TaskDesign;
using neuromarker::TaskSession;
using nlohmann::json;
using testing::HasSubstr;

/// Calls the server as its page does.
struct Page {
  explicit Page(const RunningTask& running) : task(running), client(running.origin) {}

  httplib::Response post(const std::string& name, const std::string& body,
                         const httplib::Headers& headers) {
    const httplib::Result result = client.Post(task.path + name, headers, body, "application/json");
    if (!result) throw std::runtime_error("no reply to " + name);
    return *result;
  }
  httplib::Response post(const std::string& name, const json& body = json::object()) {
    return post(name, body.dump(), {{"Origin", task.origin}});
  }
  /// Begins a trial, and gives the answer of someone who is right above a ratio of 1.22.
  json next_answer() {
    const json trial = json::parse(post("trial").body);
    const double blue = trial["blue"].size();
    const double yellow = trial["yellow"].size();
    const bool right = std::max(blue / yellow, yellow / blue) > 1.22;
    return {{"trial", trial["trial"]},
            {"showing", trial["showing"]},
            {"response", (blue > yellow) == right ? "blue" : "yellow"},
            {"rt_ms", 612.34},
            {"display_ms", 750.1}};
  }
  void answer(int trials) {
    for (int k = 0; k < trials; ++k) ASSERT_EQ(post("answer", next_answer()).status, 200);
  }

  const RunningTask& task;
  httplib::Client client;
};

std::vector<std::string> cells(const std::filesystem::path& file, const std::string& column) {
  const tables::Table table = tables::read_table(file);
  std::vector<std::string> texts(table.row_count());
  for (std::size_t row = 0; row < texts.size(); ++row) {
    texts[row] = table.text(row, table.column(column));
  }
  return texts;
}

Outcome start_task(const ScratchFolder& folder, const std::string& id,
                   std::vector<std::string> options = {}) {
  options.insert(options.begin(),
                 {"neuromarker", "task", "--participant-label", id, "--out", folder.path()});
  return run_numerus(options);
}

TEST(TaskDesign, BalancesColorsAndSizeControlsForEveryone) {
  std::set<std::vector<bool>> orders;
  for (int person = 0; person < 10; ++person) {
    TaskDesign design({.participant = std::to_string(person), .equated = std::nullopt});
    std::map<std::pair<bool, stimuli::Equated>, int> counts;
    std::vector<bool> order;
    for (; !design.finished(); design.answer(true)) {
      const DotTrial trial = design.next_trial(1);
      EXPECT_EQ(trial.practice, trial.number <= 5);
      if (!trial.practice) ++counts[{trial.more_blue(), trial.equated}];
      order.push_back(trial.more_blue());
    }
    EXPECT_THAT(counts,
                testing::AllOf(testing::SizeIs(4), testing::Each(testing::Pair(testing::_, 10))));
    orders.insert(order);
  }
  EXPECT_EQ(orders.size(), 10U);
}

TEST(TaskDesign, RecoversTheThresholdsOfSimulatedPeople) {
  RandomStream random(1, "observer");
  for (const double threshold : {0.15, 0.3}) {
    double sum = 0;
    for (int person = 0; person < 50; ++person) {
      TaskDesign design({.participant = std::to_string(person)});
      while (!design.finished()) {
        const DotTrial trial = design.next_trial(1);
        const double size = stats::number_ratio(trial.blue.size(), trial.yellow.size()) - 1;
        // A Weibull curve of slope 3.5 that passes 82% at the threshold.
        const double p = 1 - 0.5 * std::pow(0.36, std::pow(size / threshold, 3.5));
        // Practice is answered wrongly, which must not count.
        design.answer(!trial.practice && random.uniform() < p);
      }
      sum += design.estimate().mean;
    }
    // A run's SD is about 0.08 log10 units, so this is over four standard errors.
    EXPECT_NEAR(sum / 50, std::log10(threshold), 0.05);
  }
}

TEST(TaskSession, LeavesAloneAFileThatAnotherProgramWrote) {
  ScratchFolder folder;
  TaskSession session({.participant = "a"}, folder.path(), false);
  session.show();
  session.record({true, 500, 750});
  session.show();
  folder.write("a_dots.tsv", "someone's edits");
  EXPECT_REFUSED(session.record({false, 600, 750}), "another program");
  EXPECT_EQ(file_text(session.file()), "someone's edits");

  std::filesystem::rename(session.file(), folder / "edits.tsv");
  session.record({false, 600, 750});
  EXPECT_THAT(cells(session.file(), "response"), testing::ElementsAre("blue", "yellow"));
}

TEST(Task, SavesEachAnswerAtOnceAndFollowsQuest) {
  ScratchFolder folder;
  RunningTask task(folder.path(), "sub-01");
  Page page(task);
  const auto file = folder / "sub-01_dots.tsv";
  EXPECT_EQ(json::parse(page.post("session").body)["display_ms"], 750);
  for (std::size_t trial = 1; trial <= 45; ++trial) {
    page.answer(1);
    ASSERT_EQ(cells(file, "trial").size(), trial);
  }
  const Outcome outcome = task.process().wait();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder.path())), 1);
  EXPECT_THAT(cells(file, "participant_id"), testing::Each("sub-01"));
  EXPECT_THAT(cells(file, "rt_ms"), testing::Each("612.3"));
  EXPECT_THAT(cells(file, "display_ms"), testing::Each("750.1"));
  EXPECT_THAT(cells(file, "practice"), testing::Contains("true").Times(5));

  // `numerus quest next` proposes the same ratios, given the same answers.
  const auto blue = cells(file, "n_blue");
  const auto yellow = cells(file, "n_yellow");
  const auto correct = cells(file, "correct");
  std::string answers;
  for (std::size_t row = 5; row < 45; ++row) answers += "{\"correct\": " + correct[row] + "}\n";
  std::istringstream proposals(
      run_numerus({"quest", "next", "--scale", "ratio", "--levels", "neuromarker", "--guess=-0.6"},
                  answers)
          .out);
  std::string line;
  for (std::size_t row = 5; row < 45; ++row) {
    ASSERT_TRUE(std::getline(proposals, line));
    EXPECT_THAT(json::parse(line)["level"].get<std::string>(),
                testing::AnyOf(blue[row] + ":" + yellow[row], yellow[row] + ":" + blue[row]));
  }

  const Outcome fit =
      run_numerus({"weber", "fit", file, "--n1", "n_blue", "--n2", "n_yellow", "--correct",
                   "correct", "--where", "practice = false", "--method", "quest", "--json"});
  const double w = json::parse(fit.out)["subjects"][0]["w"];
  EXPECT_THAT(w, testing::AllOf(testing::Gt(0.2), testing::Lt(1.0 / 3)));
  EXPECT_NEAR(std::stod(cells(file, "quest_threshold").back()), w, 1e-4);
  EXPECT_THAT(outcome.out, HasSubstr("Weber fraction by QUEST 0.2"));
}

TEST(Task, ObeysOnlyItsOwnPage) {
  ScratchFolder folder;
  RunningTask task(folder.path(), "a");
  Page page(task);
  EXPECT_THAT(task.address, testing::StartsWith("http://127.0.0.1:"));
  const std::string answer = page.next_answer().dump();
  const std::string rebound = "other.invalid:" + task.port;
  const std::vector<httplib::Headers> strangers = {
      {},
      {{"Origin", "null"}},
      {{"Origin", "http://other.invalid"}},
      {{"Origin", "http://127.0.0.1"}},
      {{"Origin", "http://" + rebound}, {"Host", rebound}},
      {{"Origin", task.origin}, {"Host", rebound}}};
  for (const httplib::Headers& headers : strangers) {
    for (const char* name : {"session", "trial", "answer"}) {
      EXPECT_EQ(page.post(name, answer, headers).status, 403) << name;
    }
  }
  EXPECT_EQ(page.client.Get(task.path, {{"Host", rebound}})->status, 403);
  EXPECT_EQ(page.client.Get("/")->status, 404);
  EXPECT_THAT(page.client.Get(task.path)->get_header_value("Content-Security-Policy"),
              HasSubstr("frame-ancestors 'none'"));
  EXPECT_FALSE(std::filesystem::exists(folder / "a_dots.tsv"));
  EXPECT_EQ(page.post("answer", answer, {{"Origin", task.origin}}).status, 200);
}

TEST(Task, TakesOneWellFormedAnswerToTheLatestDisplay) {
  ScratchFolder folder;
  RunningTask task(folder.path(), "a");
  Page page(task);
  const json first = json::parse(page.post("trial").body);
  const json again = json::parse(page.post("trial").body);
  EXPECT_EQ(first["blue"].size(), again["blue"].size());
  EXPECT_NE(first["blue"], again["blue"]);

  const json stale = page.next_answer();
  const json answer = page.next_answer();
  EXPECT_EQ(page.post("answer", stale).status, 409);
  for (const json& change : {json{{"response", "red"}}, json{{"rt_ms", -1}}, json{{"rt_ms", "1"}},
                             json{{"display_ms", nullptr}}}) {
    json changed = answer;
    changed.update(change);
    EXPECT_EQ(page.post("answer", changed).status, 400) << change;
  }
  EXPECT_EQ(page.post("answer", "{", {{"Origin", task.origin}}).status, 400);
  EXPECT_EQ(page.post("answer", answer).status, 200);
  EXPECT_EQ(page.post("answer", answer).status, 409);
  EXPECT_THAT(cells(folder / "a_dots.tsv", "showing"), testing::ElementsAre("4"));
}

TEST(Task, ResumesAfterACrashAndNeverReplacesEarlierTrials) {
  ScratchFolder folder;
  const auto file = folder / "sub-01_dots.tsv";
  {
    RunningTask task(folder.path(), "sub-01");
    Page(task).answer(9);
    EXPECT_THAT(start_task(folder, "sub-01", {"--resume"}).err, HasSubstr("being tested"));
    EXPECT_THAT(start_task(folder, "sub-02", {"--port", task.port}).err,
                HasSubstr("cannot listen"));
    task.process().signal(SIGKILL);
  }
  const std::string earlier = file_text(file);
  for (const char* id : {"sub-01", "01", "SUB-01"}) {
    const Outcome outcome = start_task(folder, id);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("--participant-label sub-01 --resume"));
  }
  for (const char* option :
       {"--seed=2", "--trials=30", "--display-ms=200", "--equate=total-area", "--keys=j,f"}) {
    EXPECT_THAT(start_task(folder, "sub-01", {"--resume", option}).err,
                HasSubstr("other settings"));
  }
  EXPECT_THAT(start_task(folder, "sub-02", {"--resume"}).err, HasSubstr("no such session"));
  EXPECT_EQ(file_text(file), earlier);
  {
    RunningTask task(folder.path(), "sub-01", {"--resume"});
    Page(task).answer(6);
    task.process().signal(SIGTERM);
    EXPECT_THAT(task.process().wait().out, HasSubstr("15 of 45 trials are saved"));
  }
  RunningTask resumed(folder.path(), "sub-01", {"--resume"});
  Page(resumed).answer(30);
  EXPECT_EQ(resumed.process().wait().status, 0);
  EXPECT_THAT(file_text(file), testing::StartsWith(earlier));
  EXPECT_THAT(start_task(folder, "sub-01", {"--resume"}).err, HasSubstr("is complete"));

  RunningTask unbroken(folder / "unbroken", "sub-01");
  Page(unbroken).answer(45);
  for (const char* column : {"trial", "n_blue", "hull_yellow", "quest_threshold"}) {
    EXPECT_EQ(cells(file, column), cells(folder / "unbroken/sub-01_dots.tsv", column));
  }
}

TEST(Task, ShowsATrialAgainAfterAPressThatCameTooEarly) {
  ScratchFolder folder;
  RunningTask task(folder.path(), "a", {"--practice=0"});
  Page page(task);
  for (const int rt_ms : {1, 90}) {
    json early = page.next_answer();
    early["rt_ms"] = rt_ms;
    EXPECT_EQ(json::parse(page.post("answer", early).body)["too_early"], true);
    EXPECT_FALSE(std::filesystem::exists(folder / "a_dots.tsv"));
  }
  page.answer(2);
  EXPECT_THAT(cells(folder / "a_dots.tsv", "early_presses"), testing::ElementsAre("2", "0"));
  EXPECT_THAT(cells(folder / "a_dots.tsv", "showing"), testing::ElementsAre("3", "1"));
}

TEST(Task, ResumesAtItsAddressAndNeverRepeatsALayout) {
  ScratchFolder folder;
  std::set<json> layouts;
  std::set<std::string> addresses;
  json held;
  for (int start = 0; start < 3; ++start) {
    RunningTask task(
        folder.path(), "a",
        start == 0 ? std::vector<std::string>() : std::vector<std::string>{"--resume"});
    Page page(task);
    addresses.insert(task.address);
    layouts.insert(json::parse(page.post("trial").body)["blue"]);
    held = page.next_answer();
    task.process().signal(SIGKILL);
    task.process().wait();
  }
  EXPECT_EQ(layouts.size(), 3U);
  EXPECT_EQ(addresses.size(), 1U);
  RunningTask task(folder.path(), "a", {"--resume"});
  EXPECT_EQ(Page(task).post("answer", held).status, 200) << "the open tab still had this answer";
}

TEST(Task, SaysAtItsStartIfItIsTooShortForAnEstimate) {
  ScratchFolder folder;
  for (const auto& [trials, too_short] : {std::pair("8", true), {"40", false}}) {
    RunningTask task(folder.path(), trials, {"--trials", trials});
    task.process().signal(SIGKILL);
    EXPECT_EQ(task.process().wait().err.find("too short") != std::string::npos, too_short);
  }
}

TEST(Task, RefusesWrongUsageBeforeItMakesAnything) {
  ScratchFolder folder;
  for (const char* id : {"../a", "a b", "=1+1", "NA"}) EXPECT_EQ(start_task(folder, id).status, 2);
  for (const char* option : {"--keys=f,F", "--keys=f", "--keys=left,right", "--port=80"}) {
    EXPECT_EQ(start_task(folder, "a", {option}).status, 2) << option;
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

}  // namespace numerus::test::dot_task
