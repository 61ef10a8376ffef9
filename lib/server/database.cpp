#include <stampede/database.hpp>

#include "process/spawn.hpp"
#include "server/address.hpp"

#include <stampede/error.hpp>

#include <fmt/core.h>

namespace stampede {

Database::Database(const DatabaseOptions& options) : dsn_(options.dsn) {
    if (!dsn_.empty()) {
        for (const auto& given : dsn_) {
            description_ += (description_.empty() ? "" : ", ") + server::Address(given.dsn).description();
        }
        description_ += ", from --dsn";
    } else if (const auto url = process::environment_value("DATABASE_URL"); !url.empty()) {
        const server::Address address(url);
        const bool allowed = address.local(process::environment_value("STAMPEDE_TRUSTED_HOST")) ||
                             (options.confirm && options.confirm(address.description()));
        if (!allowed) {
            throw Error("DATABASE_URL names " + address.description() + ", which is not local and may be in production",
                        "add --yes to use it, or unset DATABASE_URL for a throwaway server");
        }
        dsn_ = url;
        description_ = address.description() + ", from DATABASE_URL";
    } else {
        const auto& local = local_servers_.emplace_back(options.server);
        dsn_ = local.dsn();
        description_ = fmt::format("a throwaway PostgreSQL {} on 127.0.0.1:{}, in {}", local.version(), local.port(),
                                   local.folder());
    }
}

} // namespace stampede
