"""Scripts of other shapes in both programs, with 8 clients: long, heavy in expressions, with large results."""

from ..harness import Bench

TABLE = """
CREATE TABLE items AS SELECT id, id % 100 AS stock, md5(id::text) AS label FROM generate_series(1, 100000) AS id;
ALTER TABLE items ADD PRIMARY KEY (id);
"""
PICK = "\\set id random(1, 90000)\n"
LONG = (PICK + "SELECT label FROM items WHERE id = :id;\n") * 200
EXPRESSIONS = (
    PICK
    + r"""
\set hot 1 + permute(random_zipfian(0, 89999, 1.2), 90000)
\set spread int(sqrt(:id) * ln(:hot + 1)) % 97 + abs(hash(:id) % 1000)
\set id CASE WHEN :spread % 3 = 0 AND :hot < :id THEN :hot ELSE least(90000, :id + (:spread & 15)) END
\if :id > 80000
\set id random_gaussian(1, 90000, 2.5)
\endif
"""
    * 50
    + "SELECT label FROM items WHERE id = :id;\n"
)
LARGE_RESULT = PICK + "SELECT * FROM items WHERE id BETWEEN :id AND :id + 9999;\n"
READ_THEN_WRITE = (
    PICK
    + r"""
BEGIN;
SELECT stock FROM items WHERE id = :id FOR UPDATE \gset
\if :stock > 0
UPDATE items SET stock = :stock - 1 WHERE id = :id;
\else
UPDATE items SET stock = 100 WHERE id = :id;
\endif
END;
"""
)
SCRIPTS = {
    "200 statements": LONG,
    "200 expressions and a statement": EXPRESSIONS,
    "10,000 rows a result": LARGE_RESULT,
    "a read, a branch and a write": READ_THEN_WRITE,
}


def run(bench: Bench) -> None:
    bench.server.sql(TABLE)
    bench.server.sql("VACUUM ANALYZE items")
    for name, text in SCRIPTS.items():
        arguments = ["-n", "-M", "prepared", "-c", 8, "-T", bench.seconds, "-f", bench.script("shape.sql", text)]
        mine, theirs = bench.same_command(*arguments)
        (deep,) = bench.alternate(lambda: bench.stampede("pgbench", *arguments, "--depth", 16))
        bench.faster(name, mine.per_second, theirs.per_second, None)
        bench.cheaper("  client CPU a transaction", mine, theirs, None)
        bench.faster("  with --depth 16", deep.per_second, theirs.per_second, None)
    bench.server.sql("DROP TABLE items")
