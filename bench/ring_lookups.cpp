// Looks up the keys "0" to "999999" on a ring of three for SECONDS. Prints the rate, and the first node's keys.
#include <stampede/hash_ring.hpp>
#include <stampede/time.hpp>

#include <iostream>

int main(int argc, char** argv) try {
    using stampede::Clock;
    const stampede::HashRing ring({{"pgshard1"}, {"pgshard2"}, {"pgshard3"}});
    std::vector<std::string> keys(1'000'000);
    for (std::size_t key = 0; key < keys.size(); ++key) keys[key] = std::to_string(key);

    const stampede::Duration length = stampede::from_seconds(argc > 1 ? std::stod(argv[1]) : 1);
    const stampede::Instant start = Clock::now();
    std::size_t passes = 0;
    std::size_t on_first = 0;
    for (; passes == 0 || Clock::now() - start < length; ++passes) {
        for (const std::string& key : keys) on_first += ring.owner(key) == 0 ? 1 : 0;
    }
    std::cout << static_cast<double>(passes * keys.size()) / stampede::to_seconds(Clock::now() - start) << ' '
              << on_first / passes << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
