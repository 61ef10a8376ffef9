#include <stampede/error.hpp>
#include <stampede/hash_ring.hpp>

// EVP_Digest allocates on each call, which takes longer than the hash of a short key.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <fmt/core.h>
#include <openssl/md5.h>

#include <algorithm>
#include <array>
#include <bit>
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
    // A hash past the last point wraps round to the first.
    owners_.push_back(owners_.front());

    // With a few slots for each point, a look-up seldom passes one, where a binary search would mispredict often.
    const int bits = static_cast<int>(std::bit_width(points_.size())) + 2;
    shift_ = 128 - bits;
    std::uint32_t point = 0;
    for (std::size_t slot = 0; slot < std::size_t{1} << bits; ++slot) {
        while (point < points_.size() && points_[point] >> shift_ < slot) ++point;
        starts_.push_back(point);
    }
}

std::size_t HashRing::owner(std::string_view key) const {
    if (nodes_.size() == 1) return 0;
    const __uint128_t hash = point_of(key);
    std::size_t above = starts_[static_cast<std::size_t>(hash >> shift_)];
    while (above < points_.size() && points_[above] <= hash) ++above;
    return owners_[above];
}

} // namespace stampede
