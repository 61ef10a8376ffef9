#include <stampede/error.hpp>
#include <stampede/hash_ring.hpp>

// EVP_Digest allocates on each call, which takes longer than the hash of a short key.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <fmt/core.h>
#include <openssl/md5.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace stampede {
namespace {

constexpr int points_for_each_weight = 160;

__uint128_t point_of(std::string_view key) {
    std::array<unsigned char, MD5_DIGEST_LENGTH> digest{};
    MD5(reinterpret_cast<const unsigned char*>(key.data()), key.size(), digest.data());
    __uint128_t point = 0;
    for (const unsigned char byte : digest) point = (point << 8) | byte;
    return point;
}

} // namespace

HashRing::HashRing(std::vector<RingNode> nodes) : nodes_(std::move(nodes)) {
    if (nodes_.empty()) throw Error("a hash ring needs at least one node");
    std::set<std::string_view> names;
    std::map<__uint128_t, std::size_t> ring;
    for (std::size_t place = 0; place < nodes_.size(); ++place) {
        const auto& [name, weight] = nodes_[place];
        if (!names.insert(name).second) throw Error(fmt::format("two nodes of the ring are named \"{}\"", name));
        if (weight < 1 || weight > 1000) {
            throw Error(fmt::format("node \"{}\" has weight {}, which is not from 1 to 1000", name, weight));
        }
        for (int i = 0; i < points_for_each_weight * weight; ++i) ring[point_of(fmt::format("{}-{}", name, i))] = place;
    }
    for (const auto& [point, place] : ring) {
        points_.push_back(point);
        owners_.push_back(place);
    }
}

std::size_t HashRing::owner(std::string_view key) const {
    if (nodes_.size() == 1) return 0;
    const auto above = std::upper_bound(points_.begin(), points_.end(), point_of(key));
    return owners_[above == points_.end() ? 0 : static_cast<std::size_t>(above - points_.begin())];
}

} // namespace stampede
