#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace stampede {

/// A member of a `HashRing`. Its share of the keys grows with its weight.
struct RingNode {
    std::string name{};
    int weight = 1;
};

/// Consistent hashing that places keys exactly as Python's uhashring does by default. Threads can share one.
class HashRing {
public:
    /// Throws `Error` for no nodes, a repeated name, or a weight outside 1 to 1,000.
    explicit HashRing(std::vector<RingNode> nodes);

    /// The place in `nodes()` of the owner of `key`.
    [[nodiscard]] std::size_t owner(std::string_view key) const;
    /// In the order given.
    [[nodiscard]] const std::vector<RingNode>& nodes() const { return nodes_; }

private:
    std::vector<RingNode> nodes_;
    std::vector<__uint128_t> points_;
    std::vector<std::size_t> owners_;
    /// For each value of a hash's top bits, the first point that has it or a higher one.
    std::vector<std::uint32_t> starts_;
    int shift_ = 0;
};

} // namespace stampede
