#include "pg/slots.hpp"

namespace stampede::pg {

Slots free_slots(Session& session) {
    // Other roles' rows hide their backend_type, but only a client has both a database and a user.
    const Rows tightest = session.query(R"(
        SELECT greatest(most - taken, 0), most, name
        FROM (SELECT count(*) AS of_server, count(*) FILTER (WHERE usename = session_user) AS of_role,
                     count(*) FILTER (WHERE datname = current_database()) AS of_database
              FROM pg_catalog.pg_stat_activity
              WHERE datid IS NOT NULL AND usesysid IS NOT NULL
                AND coalesce(backend_type, 'client backend') = 'client backend') AS clients,
             pg_catalog.pg_roles, pg_catalog.pg_database,
             LATERAL (VALUES
                 ('max_connections', current_setting('max_connections')::int, true,
                  of_server + CASE WHEN rolsuper THEN 0 ELSE current_setting('superuser_reserved_connections')::int END
                  + CASE WHEN pg_has_role(session_user, to_regrole('pg_use_reserved_connections'), 'USAGE') THEN 0
                         ELSE coalesce(current_setting('reserved_connections', true)::int, 0) END),
                 ('the connection limit of the role', rolconnlimit, NOT rolsuper, of_role),
                 ('the connection limit of the database', datconnlimit, NOT rolsuper, of_database)
             ) AS limits (name, most, applies, taken)
        WHERE rolname = session_user AND datname = current_database() AND applies AND most >= 0
        ORDER BY most - taken LIMIT 1)");
    return {tightest.get<int>(0), tightest.get<int>(1), tightest.get<std::string>(2)};
}

} // namespace stampede::pg
