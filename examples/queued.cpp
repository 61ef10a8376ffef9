// Writers append to a queue, and an upkeep task folds it into the counters. The report gives its lag.
#include <stampede/stampede.hpp>

#include <iostream>

using namespace std::chrono_literals;

int main() try {
    const stampede::Database database; // DATABASE_URL, or a throwaway server
    std::cout << database.description() << '\n';

    stampede::Queued counter{{.keys = 1000, .zipf = 0.99}};
    const auto report = stampede::run(counter, {.dsn = database.dsn(), .clients = 32, .depth = 4, .duration = 2s});
    std::cout << report;
    return stampede::exit_status(report);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
