// Each sound strategy under the same load on one hot counter, side by side.
#include <stampede/stampede.hpp>

#include <iostream>

using namespace std::chrono_literals;

int main() try {
    const stampede::Database database; // DATABASE_URL, or a throwaway server
    std::cout << database.description() << '\n';

    stampede::Results results;
    for (const auto* name : {"hot-row", "sharded", "ledger", "buffered", "queued"}) {
        const auto counter = stampede::make_strategy(name);
        results.runs.push_back(
            stampede::run(*counter, {.dsn = database.dsn(), .clients = 32, .depth = 8, .duration = 1s}));
    }
    std::cout << results;
    return stampede::exit_status(results);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
