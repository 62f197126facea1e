#include "numerus/core/error.hpp"

#include <utility>

#include "numerus/core/spelling.hpp"

namespace numerus {
namespace {

std::string message(const Problem& problem) {
  std::string text;
  if (!problem.file.empty()) text += problem.file + ": ";
  if (!problem.place.empty()) text += problem.place + ": ";
  text += problem.cause + ".";
  if (!problem.remedy.empty()) text += "\n" + problem.remedy;
  return spelled(text);
}

}  // namespace

InputError::InputError(Problem problem)
    : std::runtime_error(message(problem)), problem_(std::move(problem)) {}

}  // namespace numerus
