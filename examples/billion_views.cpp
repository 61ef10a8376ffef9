// Counts one video from zero to past 2^31, a view at a time. On the way the server is crashed four times, and the
// column is widened from integer to bigint. The stored total must equal the acknowledged total exactly.
//
//   billion_views [VIEWS]      a smaller number, such as 1e7, makes a quick trial
#include <stampede/stampede.hpp>

#include <algorithm>
#include <iostream>
#include <thread>

using namespace std::chrono_literals;

namespace {

constexpr std::int64_t full_size = 2'200'000'000;

// A plain ALTER is instant for one row.
void change_type(stampede::Run& run, const std::string& type) {
    run.connect(0).execute("ALTER TABLE " + run.schema() + ".video_counters ALTER views TYPE " + type);
}

/// A buffered counter whose column starts as an `integer`.
class NarrowCounter : public stampede::Buffered {
public:
    using Buffered::Buffered;

    void set_up(stampede::Run& run) override {
        Buffered::set_up(run);
        change_type(run, "integer");
    }
};

} // namespace

int main(int argc, char** argv) try {
    if (argc > 2) throw stampede::Error("usage: billion_views [VIEWS]", "give one number, such as 1e7");
    const std::int64_t target =
        argc > 1 ? stampede::text::parse_count(argv[1], "VIEWS", 1, 1'000'000'000'000) : full_size;
    const auto size = static_cast<double>(target);

    std::atomic<int> events_left = 0;
    std::atomic<bool> widened = false;
    std::int64_t added = 0;
    const auto viewers = [&](stampede::ViewBuffer& views) {
        // On a fast machine it goes past the target, so that every fault meets a load.
        for (std::int64_t view = 0; view < target || events_left > 0; ++view) {
            // Nor does it outrun the widening.
            while (view == INT32_MAX && !widened && !views.closed()) std::this_thread::sleep_for(1ms);
            if (!views.add(1)) break;
        }
        added = views.added();
    };
    NarrowCounter counter{{.flush_size = 1'000'000}, viewers};

    stampede::LocalServer server;
    stampede::Options options{.dsn = server.dsn(), .clients = 4};
    std::mutex one_at_a_time;
    const auto plan = [&](const stampede::TimedEvent& event) {
        const auto at =
            stampede::from_seconds(++events_left * std::clamp(size / static_cast<double>(full_size), 0.4, 1.0) / 2);
        options.at.push_back({at, event.name, [&, event](stampede::Run& run) {
                                  const std::lock_guard lock{one_at_a_time};
                                  try {
                                      event.action(run);
                                  } catch (...) {
                                      run.end_load();
                                      throw;
                                  }
                                  --events_left;
                              }});
    };
    const auto crash = stampede::crash_event({}, server);
    const stampede::TimedEvent widen{.name = "widen", .action = [&](stampede::Run& run) {
                                         change_type(run, "bigint");
                                         widened = true;
                                     }};
    for (const auto& event : {crash, crash, widen, crash, crash}) plan(event);

    const auto report = stampede::run(counter, options);
    const auto views = report.views.value_or(stampede::Views{});
    std::cout << report << "\nadded " << added << ", acknowledged " << views.acknowledged << ", stored "
              << views.recorded.value_or(0) << ", at " << static_cast<std::int64_t>(views.per_second) << " views/s\n";
    const bool exact = added >= target && views.acknowledged == added && views.recorded == added;
    const int status = stampede::exit_status(report);
    return status != 0 || exact ? status : 3;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
