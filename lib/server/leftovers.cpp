#include <stampede/leftovers.hpp>

#include <stampede/error.hpp>
#include <stampede/sql_file.hpp>

#include <optional>

namespace stampede {
namespace {

std::vector<Leftover> leftovers_named(Session& session, const std::optional<std::string>& only) {
    const auto sql = SqlFile::builtin("leftovers.sql");
    std::vector<Leftover> found;
    for (const auto& row : session.execute(sql.section("schemas"))) {
        Leftover leftover{row.get<std::string>(0), row.get<std::string>(1)};
        if (only && leftover.schema != *only) continue;
        for (const auto& dependent : session.execute(sql.section("dependents", {{"schema", leftover.schema}}))) {
            leftover.dependents.push_back(dependent.get<std::string>(0));
        }
        found.push_back(leftover);
    }
    return found;
}

} // namespace

std::vector<Leftover> find_leftovers(Session& session) { return leftovers_named(session, std::nullopt); }

void drop_leftover(Session& session, const std::string& schema) {
    // Looked at again, since a list may have waited long for its confirmation.
    const auto now = leftovers_named(session, schema);
    if (now.empty()) throw Error(schema + " is not a schema that a finished run left behind");
    const auto drop = "DROP SCHEMA " + quote_identifier(schema) + " CASCADE";
    if (!now[0].dependents.empty()) {
        throw Error(now[0].dependents[0] + " depends on it", "remove that first, or to lose it too, run " + drop);
    }
    // A waiting DROP would make the tables' other users queue behind it.
    session.execute("SET LOCAL lock_timeout = '5s'; " + drop);
}

} // namespace stampede
