#pragma once

#include "support/disturbance.hpp"

#include <stampede/stampede.hpp>

#include <nlohmann/json.hpp>

namespace stampede::test {

using namespace std::chrono_literals;

/// The runs that `stampede ARGUMENTS --json -` reports. It must end with `status`.
inline nlohmann::json cli_runs(Arguments arguments, int status = 0) {
    arguments.insert(arguments.end(), {"--json", "-"});
    const Exit exit = cli(arguments);
    INFO(exit.err);
    REQUIRE(exit.status == status);
    return nlohmann::json::parse(exit.out).at("runs");
}

/// A short run of `sharded` with one event.
inline Report run_with_event(const std::string& dsn, const TimedEvent& event, bool session_pooler = false) {
    return run(Sharded(),
               {.dsn = dsn, .clients = 2, .duration = 100ms, .at = {event}, .session_pooler = session_pooler});
}

} // namespace stampede::test
