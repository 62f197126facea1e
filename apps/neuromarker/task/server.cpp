#include "neuromarker/task/server.hpp"

#include <sys/socket.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <random>
#include <regex>
#include <thread>

#include <fmt/format.h>
#include <httplib.h>
#include <nlohmann/json.hpp>

#include "cli/progress.hpp"
#include "numerus/core/error.hpp"
#include "numerus/store/interrupt.hpp"
#include "numerus/store/json.hpp"

namespace numerus::neuromarker {
namespace {

constexpr const char* loopback = "127.0.0.1";

enum HttpStatus { ok = 200, malformed = 400, forbidden = 403, out_of_turn = 409, not_saved = 500 };

struct Reply {
  HttpStatus status;
  Json body;
};

Reply refusal(HttpStatus status, const std::string& reason) {
  return {status, {{"error", reason}}};
}

/// Keeps out the other users of this computer, who can reach its loopback too.
std::string secret_path() {
  std::random_device random;
  return fmt::format("/{:08x}{:08x}/", random(), random());
}

Json dots_json(const std::vector<stimuli::Dot>& dots) {
  Json list = Json::array();
  for (const stimuli::Dot& dot : dots) list.push_back({dot.x, dot.y, dot.radius});
  return list;
}

class TaskServer {
 public:
  TaskServer(TaskSession& session, const TaskServerOptions& options)
      : session_(session), options_(options) {
    bind();
    server_.set_payload_max_length(1024);
    // A browser's idle connections would hold up the end of the session.
    server_.set_keep_alive_max_count(1).set_keep_alive_timeout(1);
    server_.set_default_headers(
        {{"Cache-Control", "no-store"},
         {"X-Content-Type-Options", "nosniff"},
         {"Content-Security-Policy",
          "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
          "img-src data:; frame-ancestors 'none'"}});
    add_file("", task_page_html(), "text/html; charset=utf-8");
    add_file("script", task_page_script(), "text/javascript; charset=utf-8");
    add_call("session", [this](const Json&) { return describe(); });
    add_call("trial", [this](const Json&) { return begin_trial(); });
    add_call("answer", [this](const Json& body) { return take_answer(body); });
  }

  void run() {
    std::atomic<bool> ended = false;
    std::jthread listener([&] {
      server_.listen_after_bind();
      ended = true;
    });
    // stop() does nothing until the server runs.
    while (!ended) {
      if (server_.is_running() && (finished_ || interrupted())) server_.stop();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }

  [[nodiscard]] std::string address() const {
    return fmt::format("http://{}:{}{}", loopback, port_, path_);
  }

 private:
  void bind() {
    // The library's default, SO_REUSEPORT, would let two sessions share a port and its answers.
    server_.set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    port_ = options_.port;
    // The earlier address brings a tab that is still open back to life.
    if (std::smatch earlier; std::regex_search(session_.address(), earlier,
                                               std::regex(R"(:(\d{4,5})(/[0-9a-f]{16}/)$)"))) {
      path_ = earlier[2];
      if (port_ == 0) port_ = std::stoi(earlier[1]);
    }
    if (port_ > 0 && server_.bind_to_port(loopback, port_)) return;
    if (options_.port == 0) port_ = server_.bind_to_any_port(loopback);
    if (options_.port == 0 && port_ > 0) return;
    throw InputError({.cause = fmt::format("cannot listen on {}:{}", loopback, options_.port),
                      .remedy = "If another program has that port, leave out [[port]]."});
  }

  /// Host tells of another site's name that was pointed at loopback, and Origin of its scripts and
  /// forms. Browsers send an Origin with every POST, and pages can forge neither.
  [[nodiscard]] bool is_from_own_page(const httplib::Request& request) const {
    const std::string host = request.get_header_value("Host");
    const std::string port = fmt::format(":{}", port_);
    if (host != loopback + port && host != "localhost" + port) return false;
    if (request.method != "POST" && !request.has_header("Origin")) return true;
    return request.get_header_value("Origin") == "http://" + host;
  }

  static void send(httplib::Response& response, const Reply& reply) {
    response.status = reply.status;
    response.set_content(json_text(reply.body), "application/json");
  }

  [[nodiscard]] httplib::Server::Handler guarded(httplib::Server::Handler handler) const {
    return [this, handler = std::move(handler)](const auto& request, auto& response) {
      if (is_from_own_page(request)) return handler(request, response);
      send(response, refusal(forbidden, "Only the task's own page is served."));
    };
  }

  void add_file(const std::string& name, const char* text, const char* type) {
    server_.Get(path_ + name, guarded([=](const auto&, httplib::Response& response) {
                  response.set_content(text, type);
                }));
  }

  void add_call(const std::string& name, const std::function<Reply(const Json&)>& call) {
    server_.Post(path_ + name, guarded([this, call](const auto& request, auto& response) {
                   const std::scoped_lock lock(mutex_);
                   send(response, call(Json::parse(request.body, nullptr, false)));
                 }));
  }

  [[nodiscard]] Reply describe() const {
    const TaskSettings& settings = session_.design().settings();
    const stimuli::Field field = stimuli::ComparisonOptions().field;
    return {ok,
            {{"participant", settings.participant},
             {"answered", session_.design().answered()},
             {"practice_trials", settings.practice_trials},
             {"test_trials", settings.test_trials},
             {"display_ms", settings.display_ms},
             {"fixation_ms", settings.fixation_ms},
             {"width", field.width},
             {"height", field.height},
             {"keys", {{"blue", settings.keys[0]}, {"yellow", settings.keys[1]}}}}};
  }

  Reply begin_trial() {
    if (finished_) return refusal(out_of_turn, "The session is complete.");
    const DotTrial& trial = session_.show();
    return {ok,
            {{"trial", trial.number},
             {"showing", trial.showing},
             {"blue", dots_json(trial.blue)},
             {"yellow", dots_json(trial.yellow)}}};
  }

  Reply take_answer(const Json& body) {
    const auto field = [&](const char* key) { return body.contains(key) ? body[key] : Json(); };
    const auto is_time = [&](const char* key) { return field(key).is_number() && field(key) >= 0; };
    const Json response = field("response");
    if ((response != "blue" && response != "yellow") || !is_time("rt_ms") ||
        !is_time("display_ms")) {
      return refusal(malformed,
                     "An answer has a response of blue or yellow, rt_ms and display_ms.");
    }
    // A second tab, or an answer that was sent twice, must not answer another display.
    const std::optional<DotTrial>& shown = session_.shown();
    if (!shown || field("trial") != shown->number || field("showing") != shown->showing) {
      return refusal(out_of_turn, "That display awaits no answer.");
    }
    try {
      const std::optional<bool> correct = session_.record(
          {response == "blue", field("rt_ms").get<double>(), field("display_ms").get<double>()});
      if (!correct) return {ok, {{"too_early", true}}};
      finished_ = session_.design().finished();
      options_.on_answer();
      return {ok, {{"correct", *correct}}};
    } catch (const std::runtime_error& error) {
      return refusal(not_saved, error.what());
    }
  }

  TaskSession& session_;
  const TaskServerOptions& options_;
  httplib::Server server_;
  int port_ = 0;
  std::string path_ = secret_path();
  std::mutex mutex_;  ///< Guards the session.
  std::atomic<bool> finished_ = false;
};

}  // namespace

void serve_task(TaskSession& session, const TaskServerOptions& options) {
  app::catch_interrupts();
  TaskServer server(session, options);
  session.set_address(server.address());
  options.on_ready(server.address());
  server.run();
}

}  // namespace numerus::neuromarker
