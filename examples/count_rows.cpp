// Compares three ways to count the rows of a table that is being written to: a scan, an estimate and a kept counter.
#include <stampede/stampede.hpp>

#include <iostream>

using namespace std::chrono_literals;

int main() try {
    const stampede::Database database{{.server = stampede::count_server_options()}};
    // CountMethod::read("mine.sql") would add a method of your own.
    const auto results =
        stampede::count_rows({.methods = {"sequential", "reltuples", "slot-trigger"}, .rows = {100'000}},
                             {.dsn = database.dsn(), .clients = 4, .duration = 300ms});
    std::cout << results;
    return stampede::exit_status(results);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
