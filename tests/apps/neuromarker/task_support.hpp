#pragma once

#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "support/program.hpp"

namespace numerus::test {

/// `numerus neuromarker task`, from the moment that it serves.
class RunningTask {
 public:
  RunningTask(const std::filesystem::path& folder, const std::string& participant,
              std::vector<std::string> options = {}) {
    options.insert(options.begin(), {program_path(), "neuromarker", "task", "--participant-label",
                                     participant, "--out", folder});
    process_.emplace(options);
    for (int wait = 0; wait < 3000 && address.empty(); ++wait) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      const std::string out = process_->output();
      const std::size_t first = out.find("http://");
      const std::size_t last = out.find(" in a browser");
      if (last != std::string::npos) address = out.substr(first, last - first);
    }
    if (address.empty()) throw std::runtime_error("the task printed no address");
    origin = address.substr(0, address.find('/', sizeof "http://"));
    path = address.substr(origin.size());
    port = origin.substr(origin.rfind(':') + 1);
  }

  Process& process() { return *process_; }

  std::string address;
  std::string origin;
  std::string path;
  std::string port;

 private:
  std::optional<Process> process_;
};

}  // namespace numerus::test
