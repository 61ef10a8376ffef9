// Exactly once: 100,000 views in batches of 1,000. Each batch is sent three times, and counts once.
#include <stampede/stampede.hpp>

#include <iostream>

using namespace std::chrono_literals;

int main() try {
    const stampede::Database database; // DATABASE_URL, or a throwaway server
    std::cout << database.description() << '\n';

    stampede::IdempotentLedger counter{{.keys = 1000, .zipf = 0.99, .batch = 1000, .events = 100'000}};
    const auto report = stampede::run(counter, {.dsn = database.dsn(), .clients = 8, .duplicates = 3});
    std::cout << report;
    return stampede::exit_status(report);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
