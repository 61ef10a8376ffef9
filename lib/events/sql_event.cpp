#include "events/complaint.hpp"
#include "events/pooled_script.hpp"
#include "pg/target.hpp"
#include "process/environment.hpp"
#include "process/postgres_programs.hpp"
#include "text/files.hpp"
#include "text/sql_lexer.hpp"

#include <stampede/error.hpp>
#include <stampede/events.hpp>
#include <stampede/run.hpp>

#include <filesystem>
#include <thread>

namespace stampede {
namespace {

struct Migration {
    std::string origin;
    std::string text;
    /// Where psql can read it itself, so that `\ir` finds its neighbours; empty if nowhere.
    std::string path;
    SqlVariables variables;
    std::string psql = process::postgres_program("psql");

    void apply(const Run& run, std::size_t server) const;
    [[nodiscard]] process::Command command(const Run& run, std::size_t server) const;
};

// An earlier event may have taken the server down.
void await_server(const Run& run, std::size_t server) {
    const Instant give_up = Clock::now() + run.options().outage_limit;
    while (!run.options().stop.triggered()) {
        try {
            std::ignore = run.connect(server);
            return;
        } catch (const SqlError&) {
            if (Clock::now() > give_up) throw;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds{50});
    }
    throw Interrupted();
}

process::Command Migration::command(const Run& run, std::size_t server) const {
    const std::string& schema = run.schema();
    pg::Keywords keywords = pg::parse_dsn(run.options().dsn[server].dsn);
    keywords["target_session_attrs"] = "primary";
    keywords["application_name"] = (schema.empty() ? "stampede" : schema) + " sql";
    keywords.try_emplace(
        "connect_timeout",
        std::to_string(std::chrono::ceil<std::chrono::seconds>(run.options().connect_timeout).count()));

    std::vector<std::string> arguments{"--no-psqlrc", "--quiet", "--no-password", "--set=ON_ERROR_STOP=1"};
    if (!schema.empty()) arguments.push_back("--set=schema=" + schema);
    for (const auto& [name, value] : variables) arguments.push_back(std::string("--set=").append(name) + "=" + value);

    std::optional<std::string> input = path.empty() ? std::optional(text) : std::nullopt;
    if (!schema.empty() && !run.behind_pooler(server)) {
        // Given at the start, it also holds after RESET ALL and \connect.
        keywords.try_emplace("options", process::environment_value("PGOPTIONS"));
        keywords["options"] += " -c search_path=" + schema;
    } else if (!schema.empty() && run.options().session_pooler) {
        // A pooler refuses start-up options. In session mode it resets the backend when psql leaves.
        arguments.push_back("--command=SET search_path = " + schema);
    } else if (!schema.empty()) {
        input = events::pooled_script(text, origin, schema);
    }
    arguments.push_back("--file=" + (input ? "-" : path));
    process::Command psql_command = process::client_command(psql, pg::dsn_of(keywords), arguments);
    psql_command.input = input.value_or("");
    return psql_command;
}

void Migration::apply(const Run& run, std::size_t server) const {
    await_server(run, server);
    const std::string where = run.servers() > 1 ? " on " + run.options().dsn[server].name : "";
    events::run_to_success("psql" + where, command(run, server), run.options());
}

TimedEvent migration_event(Duration at, Migration migration) {
    const auto shared = std::make_shared<const Migration>(std::move(migration));
    return {.at = at,
            .name = "sql=" + shared->origin,
            .action =
                [shared](Run& run) {
                    for (std::size_t server = 0; server < run.servers(); ++server) shared->apply(run, server);
                },
            .vet =
                [shared](Run& run) {
                    for (std::size_t server = 0; server < run.servers(); ++server) {
                        std::ignore = shared->command(run, server);
                    }
                }};
}

} // namespace

TimedEvent sql_event(Duration at, const std::string& path, const SqlVariables& variables) {
    if (path.empty() || path.find("://") != std::string::npos) {
        throw Error("sql= needs the path of a file", "write it as in 5s:sql=migration.sql");
    }
    const std::string bytes = text::read_file(path, text::largest_sql_file);
    std::string text = text::plain_text(bytes, path);
    if (text::split_statements(text).empty()) throw Error(path + " holds no SQL", "check that it was saved");
    const bool rereadable = std::filesystem::is_regular_file(path) && !path.starts_with("/dev/");
    // psql keeps a CR within quotes, and takes lines that end in CR alone for one line.
    const bool has_neighbours =
        text.find("\\ir") != std::string::npos || text.find("\\include_relative") != std::string::npos;
    const bool in_place = rereadable && (text == bytes || (has_neighbours && bytes.find('\n') != std::string::npos));
    return migration_event(at, {path, std::move(text), in_place ? std::filesystem::absolute(path) : "", variables});
}

TimedEvent sql_event(Duration at, const SqlFile& file, const SqlVariables& variables) {
    return migration_event(at, {file.origin(), file.text(), {}, variables});
}

} // namespace stampede
