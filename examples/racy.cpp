// Read, add, write back. No transaction fails, and most views are lost. This example succeeds if the check says so.
#include <stampede/stampede.hpp>

#include <iostream>

using namespace std::chrono_literals;

int main() try {
    const stampede::Database database; // DATABASE_URL, or a throwaway server
    std::cout << database.description() << '\n';

    stampede::Racy counter;
    const auto report = stampede::run(counter, {.dsn = database.dsn(), .clients = 32, .duration = 2s});
    std::cout << report;
    return report.verdict == stampede::Verdict::fail ? 0 : 2;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
