#include "numerus/core/spelling.hpp"

#include <mutex>
#include <utility>

namespace numerus {
namespace {

std::mutex spelling_mutex;

Spelling& current_spelling() {
  static Spelling spelling = [](const std::string& key, const std::string& value) {
    return "`" + key + (value.empty() ? "" : " = ") + value + "`";
  };
  return spelling;
}

}  // namespace

Spelling spell_options_with(Spelling spelling) {
  const std::scoped_lock lock(spelling_mutex);
  return std::exchange(current_spelling(), std::move(spelling));
}

std::string spelled(std::string_view text) {
  std::unique_lock lock(spelling_mutex);
  const Spelling spelling = current_spelling();
  lock.unlock();
  return spelled(text, spelling);
}

std::string spelled(std::string_view text, const Spelling& spelling) {
  std::string plain;
  for (std::size_t open = text.find("[["); open != text.npos; open = text.find("[[")) {
    const std::size_t end =
        text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_", open + 2);
    const std::size_t close = text.find("]]", end);
    // A user's own brackets, as in R's x[[1]], are no mark.
    const bool is_mark = close != text.npos && text[open + 2] >= 'a' && end > open + 2 &&
                         (end == close || text[end] == ' ');
    if (!is_mark) {
      plain += text.substr(0, open + 1);
      text.remove_prefix(open + 1);
      continue;
    }
    plain += text.substr(0, open);
    plain += spelling(std::string(text.substr(open + 2, end - open - 2)),
                      std::string(end == close ? "" : text.substr(end + 1, close - end - 1)));
    text.remove_prefix(close + 2);
  }
  return plain.append(text);
}

}  // namespace numerus
