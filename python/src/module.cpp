// numerus._core: the commands, and the three objects that keep state between calls.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arguments.hpp"
#include "cli/progress.hpp"
#include "commands.hpp"
#include "job.hpp"
#include "numerus/analysis/cpm.hpp"
#include "numerus/analysis/psychophysics.hpp"
#include "numerus/cohort/masker.hpp"
#include "numerus/cohort/resources.hpp"
#include "numerus/core/version.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::python {
namespace {

using analysis::CpmModel;
using app::Capture;
using Matrix = nb::ndarray<nb::numpy, double, nb::ndim<2>, nb::f_contig>;
using Words = std::vector<std::string>;

Matrix to_numpy(arma::mat values) {
  auto* const held = new arma::mat(std::move(values));
  const nb::capsule owner(held,
                          [](void* matrix) noexcept { delete static_cast<arma::mat*>(matrix); });
  return {held->memptr(), {held->n_rows, held->n_cols}, owner};
}

nb::bytes to_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }
std::string to_text(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
std::string readable(const std::string& text) { return tables::valid_text(text, false); }

/// The position of each item among the distinct ones, and those. It is thrice as fast as pandas.
std::pair<Matrix, nb::list> factorize(const nb::list& items) {
  arma::mat codes(items.size(), 1, arma::fill::none);
  nb::dict positions;
  double* code = codes.memptr();
  for (const nb::handle item : items) {
    if (PyObject* const known = PyDict_GetItemWithError(positions.ptr(), item.ptr())) {
      *code++ = PyFloat_AsDouble(known);
      continue;
    }
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    positions[item] = *code++ = positions.size();
  }
  return {to_numpy(std::move(codes)), positions.keys()};
}

/// `scratch` gives a folder, if the command's results need one and the caller has named none.
nb::dict run(const Words& words, const nb::dict& given, const std::string& call,
             const nb::bytes& programs, const nb::callable& scratch, const nb::callable& watch) {
  const Arguments arguments(given);
  Capture capture = {.programs = to_text(programs),
                     .atlas_nodes = [](auto& atlas) { return cohort::atlas_nodes(atlas, ""); }};
  app::Command root("numerus", "");
  app::Command& command = find_command(root, words);
  arguments.store_in(command);
  const bool in_parts = command.given("shard") || command.given("slurm");
  if (in_parts && arguments.lends())
    throw UsageError("[[shard]] and [[slurm]] need files, which other processes can read.");
  Invocation invocation = {"numerus " + joined(words, " "), {}, command.resolved(), call};
  const auto out = std::ranges::find(command.specs(), "out", &OptionSpec::key);
  if (command.out_holds_results && !in_parts && option_text(out->values().at(0)).empty()) {
    command.set("out", {to_text(nb::cast<nb::bytes>(scratch()))});
    capture.folder_is_scratch = true;
  }
  run_job(capture, watch, [&] { command.action()(invocation); });

  nb::dict outcome;
  outcome["text"] = readable(capture.text);
  outcome["summary"] = capture.summary;
  outcome["notes"] = collect<std::string>(capture.notes, readable);
  outcome["folder"] = to_bytes(capture.folder);
  outcome["files"] = collect<nb::bytes>(capture.files, to_bytes);
  outcome["figure"] = capture.figure;
  return outcome;
}

/// Writes results as their command does, and so never replaces a file of the user's.
Words save(const std::string& command, const nb::bytes& folder, const nb::iterable& files) {
  Words told;
  OutputFolder out(to_text(folder),
                   {.command = command, .tell = [&](auto& line) { told.push_back(line); }});
  for (const nb::handle file : files) {
    const auto bytes = nb::cast<nb::bytes>(file[1]);
    out.write(to_text(nb::cast<nb::bytes>(file[0])), {bytes.c_str(), bytes.size()});
  }
  out.commit();
  return told;
}

/// Runs `work(options, progress)` as a job, with the options of a library's declaration.
template <class Options>
void with_options(const nb::dict& given, const nb::callable& watch, const char* task, auto work) {
  const Arguments arguments(given);
  Options options;
  OptionSet set;
  declare(set, options);
  if constexpr (requires { options.test.threads; }) add_threads(set, options.test.threads);
  arguments.store_in(set);
  Capture capture;
  run_job(capture, watch, [&] {
    app::ProgressLine progress(task);
    work(options, progress.callback());
  });
}

std::pair<CpmModel, Words> fit(const nb::dict& given, const nb::callable& watch) {
  std::pair<CpmModel, Words> fitted;
  with_options<analysis::CpmOptions>(
      given, watch, "Fitting", [&](auto& options, const auto& progress) {
        options.data.progress = options.test.progress = progress;
        options.data.allows_copies = true;
        const analysis::Dataset data = read_dataset(options);
        for (const std::string& note : exclusion_notes(data)) app::warn(note);
        fitted = {fit_cpm(data, options.model, options.test), data.notes};
      });
  return fitted;
}

Matrix predict(const CpmModel& model, const nb::dict& given, const nb::callable& watch) {
  arma::mat predicted;
  with_options<analysis::ApplyOptions>(
      given, watch, "Predicting", [&](auto& options, const auto& progress) {
        options.data.progress = progress;
        options.data.fisher =
            model.fitted.fisher_transformed ? analysis::Fisher::yes : analysis::Fisher::no;
        predicted = model.predict(read_dataset(options, model), options.test.threads);
      });
  return to_numpy(std::move(predicted));
}

Matrix masked_series(const nb::dict& given, const nb::callable& watch) {
  arma::mat series;
  with_options<cohort::MaskerOptions>(given, watch, "Reading",
                                      [&](auto& options, const auto& progress) {
                                        options.fmri.connectome.progress = progress;
                                        series = cohort::masked_series(options);
                                      });
  return to_numpy(std::move(series));
}

void start_quest(analysis::LiveQuest* quest, const nb::dict& given) {
  analysis::QuestSetup setup;
  OptionSet set;
  declare(set, setup);
  Arguments(given).store_in(set);
  new (quest) analysis::LiveQuest(setup);
}

void raise_in_python(const std::exception_ptr& thrown, void*) {
  const auto raise = [](const char* type, const std::exception& error) {
    PyErr_SetString(nb::module_::import_("numerus._errors").attr(type).ptr(),
                    readable(error.what()).c_str());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const UsageError& error) {
    raise("UsageError", error);
  } catch (const Canceled&) {
    PyErr_SetNone(PyExc_KeyboardInterrupt);
  }
}

void define(nb::module_& module) {
  spell_options_with(as_keyword);
  nb::register_exception_translator(raise_in_python);
  module.def("version", [] { return std::string(version()); });
  module.def("declarations", [] { return declarations().dump(); });
  module.def("nearest_name", [](const std::string& word, const Words& known) {
    return tables::nearest_name(word, known);
  });
  module.def("factorize", factorize);
  module.def("run", run);
  module.def("save", save);
  module.def("fit", fit);
  module.def("masked_series", masked_series);

  nb::class_<CpmModel>(module, "Model")
      .def_ro("names", &CpmModel::names)
      .def_ro("mean_score", &CpmModel::mean_score)
      .def("edges",
           [](const CpmModel& model) {
             return to_numpy(
                 arma::conv_to<arma::mat>::from(model.edge_nodes.head_rows(model.weights.n_rows)));
           })
      .def("weights", [](const CpmModel& model) { return to_numpy(model.weights); })
      .def("intercepts", [](const CpmModel& model) { return to_numpy(model.intercepts); })
      .def("predict", predict)
      // A pickle holds model.json, which every later release reads.
      .def("__getstate__", analysis::model_file_text)
      .def("__setstate__", [](CpmModel* model, const std::string& text) {
        new (model) CpmModel(analysis::parse_model(text, "the pickled model"));
      });

  nb::class_<analysis::LiveQuest>(module, "Quest")
      .def("__init__", start_quest)
      .def("state", [](const analysis::LiveQuest& quest) { return quest.state().dump(); })
      .def("add", &analysis::LiveQuest::add, nb::arg("correct"), nb::arg("intensity").none());
}

}  // namespace
}  // namespace numerus::python

// NOLINTNEXTLINE(*-identifier-naming,*-unnecessary-value-param): nanobind's macro has both.
NB_MODULE(_core, module) { numerus::python::define(module); }
