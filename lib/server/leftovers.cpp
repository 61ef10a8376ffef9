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

// The statements that remove what a count has made outside its schema.
std::string outside_removal(Session& session, const std::string& schema) {
    const auto sql = SqlFile::builtin("leftover-extensions.sql");
    const bool has_queues = session.value<bool>(sql.section("has-queues"));
    return (has_queues ? sql.section("queue", {{"schema", schema}}) + "\n" : "") +
           (run_extensions(session).empty() ? "" : sql.section("extensions"));
}

} // namespace

std::vector<std::string> run_extensions(Session& session) {
    std::vector<std::string> names;
    for (const auto& row : session.execute(SqlFile::builtin("leftovers.sql").section("extensions"))) {
        names.push_back(row.get<std::string>(0));
    }
    return names;
}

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
    session.execute("SET LOCAL lock_timeout = '5s'; " + drop + ";\n" + outside_removal(session, schema));
}

} // namespace stampede
