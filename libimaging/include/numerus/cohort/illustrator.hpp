#pragma once

#include "numerus/cohort/group.hpp"
#include "numerus/cohort/options.hpp"
#include "numerus/imaging/connectome.hpp"
#include "numerus/preprocess/anatomy.hpp"
#include "numerus/preprocess/misfit.hpp"
#include "numerus/preprocess/run.hpp"
#include "numerus/store/output_folder.hpp"
#include "numerus/store/provenance.hpp"

namespace numerus::cohort {

struct RunFigure {
  std::string name;  ///< translation, rotation, displacement, dvars, carpet or carpet_denoised.
  std::string svg;
  std::string caption;
};

/// The template that the options chose.
struct Target {
  explicit Target(const PreprocessOptions& options);

  std::filesystem::path image_file;
  std::filesystem::path mask_file;
  std::string space;  ///< Empty if unknown.
  preprocess::Template loaded;

  [[nodiscard]] std::string label() const { return space.empty() ? "template" : space; }
};

/// A registration that was refused, with any figure of it.
class FailedFit : public InputError {
 public:
  FailedFit(Problem problem, std::string svg)
      : InputError(std::move(problem)), svg_(std::make_shared<std::string>(std::move(svg))) {}

  [[nodiscard]] const std::string& svg() const { return *svg_; }

 private:
  std::shared_ptr<const std::string> svg_;  ///< Shared, so that copying the error cannot throw.
};

/// Draws the figures and pages that a front end adds to results. This one draws none. Its calls
/// come from several threads at once.
class Illustrator {
 public:
  Illustrator() = default;
  Illustrator(const Illustrator&) = delete;
  Illustrator& operator=(const Illustrator&) = delete;
  virtual ~Illustrator() = default;

  [[nodiscard]] static const Illustrator& none();

  [[nodiscard]] virtual std::vector<RunFigure> run_figures(
      const imaging::RunResult&, const imaging::ConnectomeOptions&) const {
    return {};
  }
  [[nodiscard]] virtual std::vector<RunFigure> connectome_figures(const arma::mat&,
                                                                  const imaging::Atlas&,
                                                                  std::size_t) const {
    return {};
  }
  /// Outlines over slices, for each registration.
  [[nodiscard]] virtual std::vector<RunFigure> outline_figures(const preprocess::AnatomyFit&,
                                                               const Target&, unsigned) const {
    return {};
  }
  [[nodiscard]] virtual std::vector<RunFigure> outline_figures(const preprocess::RunFit&,
                                                               const preprocess::Anatomy&,
                                                               const Target&, unsigned) const {
    return {};
  }
  /// Of a run against `anatomy`, or without one, of a T1 against the template.
  [[nodiscard]] virtual std::string misfit_svg(const preprocess::Misfit&, const Target&,
                                               const preprocess::Anatomy*) const {
    return {};
  }
  [[nodiscard]] virtual std::string subject_page(const CohortFolder&, const std::string&,
                                                 const std::vector<SetResult>&) const {
    return {};
  }
  virtual void write_group_report(const Group&, const Invocation&, const OutputFolder&) const {}
};

}  // namespace numerus::cohort
