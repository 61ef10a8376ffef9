#include <stampede/strategies.hpp>

namespace stampede {

HotRow::HotRow(const CounterOptions& options)
    : Counter("hot-row", SqlFile::builtin("strategies/hot-row.sql"), options, SqlFile::builtin("citus/hot-row.sql")) {}

void HotRow::set_up(Run& run) {
    Counter::set_up(run);
    note_plain_increments(run);
    for_owned_keys(run, sql("add_videos"));
    write_ = decltype(write_){sql("write")};
    write_batch_ = decltype(write_batch_){sql("write_batch")};
}

Task HotRow::write(Tx& tx, const Batch& batch) {
    if (batch.keys.size() == 1) {
        tx.send(write_, batch.keys[0], batch.views);
    } else {
        tx.send(write_batch_, batch.keys, batch.counts);
    }
    return {};
}

} // namespace stampede
