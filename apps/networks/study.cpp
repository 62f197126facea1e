#include "networks/study.hpp"

#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/progress.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/version.hpp"
#include "numerus/store/interrupt.hpp"
#include "numerus/store/provenance.hpp"
#include "numerus/store/stage.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/table.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::networks {
namespace {

namespace fs = std::filesystem;

/// Of what steps keep. A step that was kept in another format is run again.
constexpr int step_format = 1;

const char* precision_name(nets::Precision precision) {
  return precision == nets::Precision::bfloat16 ? "bfloat16" : "float32";
}

const char* device_name(nets::Device device) {
  return device == nets::Device::cuda ? "cuda" : "cpu";
}

std::string history_tsv(const nets::History& history) {
  tables::TsvWriter tsv({"epoch", "training_loss", "validation_loss", "validation_accuracy"});
  for (std::size_t k = 0; k < history.size(); ++k) {
    tsv.row(k + 1, history[k].training_loss, history[k].validation_loss,
            history[k].validation_accuracy);
  }
  return tsv.text();
}

nets::History read_history(const fs::path& file) {
  const tables::Table table = tables::read_table(file);
  const arma::vec training = table.numbers(table.column("training_loss"));
  const arma::vec validation = table.numbers(table.column("validation_loss"));
  const arma::vec accuracy = table.numbers(table.column("validation_accuracy"));
  nets::History history;
  for (arma::uword k = 0; k < training.n_elem; ++k) {
    history.push_back({training(k), validation(k), accuracy(k)});
  }
  return history;
}

}  // namespace

Study::Study(std::string name, StudyOptions options, Invocation invocation)
    : options_(std::move(options)),
      output_({std::move(name), std::move(invocation.arguments), std::move(invocation.options)},
              {options_.out, options_.json}, {"results.tsv", "summary.json", "report.html"}) {}

std::string Study::compute_text() const {
  return fmt::format("{} on the {}, with {} products", options_.framework,
                     compute().device == nets::Device::cuda ? "GPU" : "CPU",
                     precision_name(compute().precision));
}

std::string Study::stage_name(const Step& step) const {
  return fmt::format("{}-{}", preset_name(options_.preset), step.name);
}

std::string Study::recipe_text(const Step& step) const {
  return fmt::format("{} {} {}\n{}", step_format, device_name(compute().device),
                     precision_name(compute().precision), step.recipe);
}

std::string Study::identity(const Step& step) const {
  std::string text = fmt::format("{} {}", version(), recipe_text(step));
  for (const fs::path& input : step.inputs) text += tables::hash_file(input);
  return tables::hash_bytes(text);
}

Step Study::placed(Step step) const {
  const Stage stage(options_.out, stage_name(step));
  if (stage.is_current({step.inputs, recipe_text(step)})) return step;
  Step beside = step;
  beside.name += "-" + identity(step).substr(0, 8);
  const auto is_done = [&](const Step& either) {
    return Stage(options_.out, stage_name(either)).status().state == StageState::done;
  };
  return is_done(step) || is_done(beside) ? beside : step;
}

bool Study::has(const Step& wanted) const {
  const Step step = placed(wanted);
  return Stage(options_.out, stage_name(step)).is_current({step.inputs, recipe_text(step)});
}

TrainedModel Study::train(const Step& wanted, const Trainer& trainer) const {
  const Step step = placed(wanted);
  const fs::path folder = fs::path("models") / preset_name(options_.preset);
  const fs::path weights = folder / (step.name + ".pt");
  const fs::path history = folder / (step.name + ".tsv");
  // Named by all that it depends on, so a run with other options neither meets nor replaces it.
  const fs::path checkpoint = options_.out / ".numerus/checkpoints" /
                              fmt::format("{}-{}.pt", stage_name(wanted), identity(step));

  Stage(options_.out, stage_name(step))
      .run({step.inputs, recipe_text(step)}, [&](StageOutput& output) {
        stop_if_interrupted();
        fs::create_directories(checkpoint.parent_path());
        app::ProgressLine line(step.label);
        const nets::History epochs =
            trainer({.checkpoint = checkpoint, .progress = line.callback()}, output.place(weights));
        output.write(history, history_tsv(epochs));
      });
  fs::remove(checkpoint);
  return {options_.out / weights, read_history(options_.out / history)};
}

Json Study::measure(const Step& wanted, const std::function<Json(const Progress&)>& work) const {
  const Step step = placed(wanted);
  const fs::path file = fs::path("steps") / preset_name(options_.preset) / (step.name + ".json");
  Stage(options_.out, stage_name(step))
      .run({step.inputs, recipe_text(step)}, [&](StageOutput& output) {
        stop_if_interrupted();
        app::ProgressLine line(step.label);
        output.write(file, work(line.callback()).dump() + "\n");
      });
  try {
    return Json::parse(tables::read_file(options_.out / file));
  } catch (const Json::exception&) {
    throw InputError({.file = options_.out / file,
                      .cause = "this result of an earlier run is damaged",
                      .remedy = "Remove it, and run again."});
  }
}

void Study::finish(const Claims& claims, app::Report report, const Json& details,
                   const std::vector<fs::path>& inputs) {
  result_.summary.value("preset", preset_name(options_.preset))
      .value("seeds", options_.seeds)
      .value("framework", options_.framework)
      .value("device", device_name(compute().device))
      .value("precision", precision_name(compute().precision));
  app::add_findings(result_, claims.findings());
  Json by_seed = Json::object();
  for (std::size_t k = 0; k < claims.values().size(); ++k) {
    by_seed[claims.findings()[k].name] = claims.values()[k];
  }
  result_.summary.values({{"by_seed", by_seed}});
  result_.summary.values(details);
  const std::string seeds =
      options_.seeds == 1 ? "" : fmt::format(" Each is the mean of {} seeds.", options_.seeds);
  const std::string size_note = claims.size_note();
  report.section("Every finding");
  if (!size_note.empty()) report.paragraph(size_note);
  report.table(claims.table(),
               fmt::format("The rows of results.tsv: {}.{}", claims.tally(), seeds));
  result_.prose = {claims.tally() + ".", size_note};
  std::erase(result_.prose, "");
  output_.record_inputs(inputs, compute().threads);
  output_.publish_with(result_, [&] { return std::move(report); });
}

}  // namespace numerus::networks
