#include "pg/target.hpp"
#include "process/environment.hpp"

#include <stampede/pgbench.hpp>

#include <uv.h>

namespace stampede {
namespace {

/// Unlike libpq, pgbench does not fall back on the user that `-U` names.
std::string default_database() {
    for (const char* variable : {"PGDATABASE", "PGUSER"}) {
        if (auto name = process::environment_value(variable); !name.empty()) return name;
    }
    uv_passwd_t account{};
    if (uv_os_get_passwd(&account) != 0) return {};
    std::string name = account.username;
    uv_os_free_passwd(&account);
    return name;
}

} // namespace

std::string pgbench_dsn(const PgbenchConnection& connection) {
    const std::string database = connection.database.empty() ? default_database() : connection.database;
    const bool is_dsn = database.find('=') != std::string::npos || database.find("://") != std::string::npos;
    pg::Keywords keywords = is_dsn ? pg::parse_dsn(database) : pg::Keywords{{"dbname", database}};
    const pg::Keywords flags{{"host", connection.host},
                             {"port", connection.port},
                             {"user", connection.user},
                             {"password", connection.password}};
    for (const auto& [keyword, value] : flags) {
        if (!value.empty()) keywords.try_emplace(keyword, value);
    }
    return pg::dsn_of(keywords);
}

} // namespace stampede
