#include "support/support.hpp"

#include <stampede/hash_ring.hpp>
#include <stampede/random.hpp>

#include <nlohmann/json.hpp>

namespace stampede::test {
namespace {

// Debian's package serves only Debian's Python.
std::string python_with_uhashring() {
    for (const char* python : {"python3", "/usr/bin/python3"}) {
        if (run_program(process::shell(std::string(python) + " -c 'import uhashring'")).status == 0) return python;
    }
    return {};
}

constexpr const char* owners_by_uhashring = R"(
import json, sys, uhashring
rings, keys = json.load(sys.stdin.buffer)
print(json.dumps([list(map(uhashring.HashRing(nodes).get_node, keys)) for nodes in rings]))
)";

} // namespace

TEST_CASE("known keys have their known owners") {
    const HashRing ring({{"pgshard1"}, {"pgshard2"}, {"pgshard3"}});
    const std::map<std::string, std::size_t> shards{{"", 2},      {"0", 1},     {"1", 2},          {"42", 2},
                                                    {"hello", 3}, {"héllo", 2}, {"5d41402abc", 3}, {"pgshard2-0", 1}};
    for (const auto& known : shards) CHECK_MESSAGE(ring.owner(known.first) + 1 == known.second, known.first);
}

TEST_CASE("a fourth node takes about a quarter of the keys, and no others move") {
    const HashRing three({{"pgshard1"}, {"pgshard2"}, {"pgshard3"}});
    const HashRing four({{"pgshard1"}, {"pgshard2"}, {"pgshard3"}, {"pgshard4"}});
    int moved = 0;
    int shuffled = 0;
    for (int number = 0; number < 100'000; ++number) {
        const std::string key = std::to_string(number);
        if (three.owner(key) != four.owner(key)) ++(four.owner(key) == 3 ? moved : shuffled);
    }
    CHECK(shuffled == 0);
    CHECK(moved == doctest::Approx(24'600).epsilon(0.02));
}

TEST_CASE("keys are placed as uhashring places them, whatever the names and weights") {
    const std::string python = python_with_uhashring();
    SKIP_UNLESS(!python.empty(), "python3-uhashring is not installed");
    std::vector<std::vector<RingNode>> rings{{{"only"}},
                                             {{"pgshard1"}, {"pgshard2"}, {"pgshard3"}},
                                             {{"db.example:5432", 3}, {"zürich", 1}, {"a b", 2}},
                                             {{"a-1"}, {"a", 100}}};
    Random random{7};
    auto& large = rings.emplace_back();
    for (int i = 0; i < 40; ++i) large.push_back({"n" + std::to_string(i), 1 + static_cast<int>(random.below(4))});
    // Some of these hash exactly to a point.
    std::vector<std::string> keys{"", "héllo", "日本", std::string(500, 'x')};
    for (int i = 0; i < 160; ++i) keys.insert(keys.end(), {"pgshard2-" + std::to_string(i), "a-" + std::to_string(i)});
    for (int i = 0; i < 10'000; ++i) keys.push_back(std::to_string(random.below(1'000'000'000)));

    nlohmann::json described;
    std::vector<std::vector<std::string>> ours;
    for (const auto& nodes : rings) {
        auto& weights = described.emplace_back();
        for (const RingNode& node : nodes) weights[node.name] = {{"weight", node.weight}};
        const HashRing ring(nodes);
        auto& owners = ours.emplace_back();
        for (const std::string& key : keys) owners.push_back(nodes[ring.owner(key)].name);
    }
    const Exit theirs = run_program(
        {.argv = {python, "-c", owners_by_uhashring}, .input = nlohmann::json::array({described, keys}).dump()});
    REQUIRE_MESSAGE(theirs.status == 0, theirs.err);
    CHECK((nlohmann::json::parse(theirs.out) == nlohmann::json(ours)));
}

TEST_CASE("a ring refuses no nodes, a repeated name and a weight out of range") {
    CHECK(contains(error_of([] { HashRing(std::vector<RingNode>{}); }), "at least one node"));
    CHECK(contains(error_of([] { HashRing({{"a"}, {"b"}, {"a"}}); }), "two nodes"));
    CHECK(contains(error_of([] { HashRing({{"a", 1}, {"b", 0}}); }), "weight 0"));
    CHECK(contains(error_of([] { HashRing({{"a", 1}, {"b", 1001}}); }), "weight 1001"));
}

} // namespace stampede::test
