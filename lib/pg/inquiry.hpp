#pragma once

#include "pg/target.hpp"

#include <future>

namespace stampede::pg {

/// Asks the server, on a connection and a thread of its own, whether a statement that has long been silent is still
/// at work. Silence alone cannot tell a slow statement from a dead connection.
class Inquiry {
public:
    /// `silent` came from `target`, and awaits the reply to `sql`. The server has `limit` to answer.
    Inquiry(const Target& target, PGconn* silent, std::string_view sql, Duration limit);
    Inquiry(const Inquiry&) = delete;
    Inquiry& operator=(const Inquiry&) = delete;
    ~Inquiry() { stop_.trigger(); }

    [[nodiscard]] bool ended() const;
    /// Once, when it has ended: why no reply will come, or nothing if one still may.
    std::optional<Failure> finding() { return finding_.get(); }

private:
    Stop stop_;
    std::future<std::optional<Failure>> finding_;
};

} // namespace stampede::pg
