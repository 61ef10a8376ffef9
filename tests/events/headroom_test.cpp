#include "events/fixtures.hpp"

namespace stampede::test {
namespace {

std::string headroom(const std::string& dsn, const std::string& settings = {}) {
    const Exit exit = psql(dsn + " options='-c default_transaction_read_only=on " + settings + "'",
                           {"-f", source_path("sql/headroom.sql")});
    INFO(exit.err);
    REQUIRE(exit.status == 0);
    return exit.out;
}

} // namespace

TEST_CASE("headroom.sql ranks what is nearest to overflow, and only reads") {
    const std::string dsn = new_database();
    CHECK(headroom(dsn) == "");
    psql_value(dsn, R"(
        CREATE TABLE videos (id bigserial PRIMARY KEY);
        SELECT setval('videos_id_seq', 2000000000);
        CREATE TABLE comments (video_id integer REFERENCES videos);
        CREATE TABLE half_widened (id serial);
        ALTER TABLE half_widened ALTER id TYPE bigint;
        ALTER SEQUENCE half_widened_id_seq RESTART WITH 1932735283;
        CREATE TABLE tickets (id smallint GENERATED ALWAYS AS IDENTITY (START WITH 16384));
        CREATE DOMAIN amount AS integer;
        CREATE SCHEMA "Odd; name";
        CREATE TABLE "Odd; name"."a'b" ("<v>%s" amount) PARTITION BY LIST ("<v>%s");
        CREATE TABLE part PARTITION OF "Odd; name"."a'b" DEFAULT;
        INSERT INTO part VALUES (5), (-2147483648), (NULL);
        CREATE SEQUENCE down AS smallint INCREMENT -1 START -8192 CYCLE;
        CREATE ROLE headroom_reader)");
    CHECK(headroom(dsn) == R"(column|"Odd; name"."a'b"."<v>%s"|integer|-2147483648|-2147483648|100.00|
referencing column|public.comments.video_id|integer|2000000000|2147483647|93.13|follows public.videos_id_seq
sequence|public.half_widened_id_seq|integer|1932735283|2147483647|90.00|
column|public.tickets.id|smallint|16384|32767|50.00|follows public.tickets_id_seq
sequence|public.tickets_id_seq|smallint|16384|32767|50.00|
sequence|public.down|smallint|-8192|-32768|25.00|cycles
sequence|public.videos_id_seq|bigint|2000000000|9223372036854775807|0.00|
)");
    CHECK(contains(headroom(dsn, "-c role=headroom_reader"),
                   "public.comments.video_id|integer||2147483647||not readable"));
}

} // namespace stampede::test
