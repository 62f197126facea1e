#pragma once

#include <stdexcept>
#include <string>

namespace numerus {

/// What is wrong with an input. Only the cause is required.
struct Problem {
  std::string file;
  std::string place;   ///< Such as "line 14, column 'weber'".
  std::string cause;   ///< A clause with no final period.
  std::string remedy;  ///< Whole sentences.
};

/// Input that the caller can correct. `what()` reads "file: place: cause.\nremedy".
class InputError : public std::runtime_error {
 public:
  explicit InputError(Problem problem);

  /// The parts of the message, so that an outer layer can add the file or the remedy.
  [[nodiscard]] const Problem& problem() const { return problem_; }

 private:
  Problem problem_;
};

/// Thrown when a progress callback asks to stop.
class Canceled : public std::runtime_error {
 public:
  Canceled() : std::runtime_error("canceled") {}
};

}  // namespace numerus
