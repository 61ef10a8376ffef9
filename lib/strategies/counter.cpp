#include "strategies/readers.hpp"

#include <stampede/counter.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace stampede {
namespace {

void unpin_totals(Session& session, const std::string& schema) {
    const SqlFile file = SqlFile::builtin("unpin-totals.sql");
    const auto definition = session.value<std::string>(file.section("definition", {{"schema", schema}}));
    session.execute(file.section("unpin", {{"schema", schema}, {"definition", definition}}));
}

} // namespace

class Counter::Writer : public Worker {
public:
    explicit Writer(Counter& counter) : counter_(&counter) {}

    Task next(Tx& tx) override {
        auto& batch = tx.state<Batch>();
        if (!tx.repeated()) {
            auto& batcher = tx.client_state<Batcher>();
            if (batcher.empty() && !draw(tx, batcher)) {
                tx.no_more();
                return {};
            }
            batcher.take(counter_->keys_, tx.client(), batch);
        }
        batch.describe(tx);
        if (!tx.repeated()) counter_->tally_.sending(tx.views());
        return counter_->write(tx, batch);
    }

    void settled(const Tx& tx, const Ending& ending) override {
        counter_->tally_.settled(tx.views(), ending.outcome);
        counter_->settled(tx.state<Batch>(), ending.outcome);
    }

private:
    bool draw(Tx& tx, Batcher& batcher) {
        const CounterOptions& options = counter_->options_;
        if (!options.events) {
            draw(tx.random(), options.batch, batcher);
            return true;
        }
        const std::int64_t first = counter_->events_taken_.fetch_add(options.batch);
        if (first >= *options.events) return false;
        // Which client takes an event is a race, so the seed draws by the event and not by the client.
        Random random = counter_->event_draws_.fork(first);
        draw(random, std::min(options.batch, *options.events - first), batcher);
        return true;
    }

    void draw(Random& random, std::int64_t views, Batcher& batcher) const {
        const Keys& keys = counter_->keys_;
        if (keys.count() == 1) {
            batcher.add({1, views});
            return;
        }
        for (std::int64_t i = 0; i < views; ++i) batcher.add({keys.draw(random), 1});
    }

    Counter* counter_;
};

Counter::Counter(std::string name, SqlFile file, const CounterOptions& options, std::optional<SqlFile> citus_file)
    : name_(std::move(name)), file_(std::move(file)), citus_file_(std::move(citus_file)), options_(options) {
    validate(options_);
}

std::string Counter::sql(std::string_view section) const {
    const SqlFile& file = options_.citus && citus_file_ && citus_file_->has(section) ? *citus_file_ : file_;
    return file.section(section, {{"schema", schema_}});
}

void Counter::set_up(Run& run) {
    keys_ = Keys{options_.keys, options_.zipf, run.ring()};
    tally_ = Tally{options_.keys};
    event_draws_ = Random{run.options().seed.value_or(0)};
    events_taken_ = 0;

    schema_ = run.create_schema();
    for (std::size_t server = 0; server < run.servers(); ++server) {
        run.session(server).execute(sql("schema"));
        if (options_.citus) distribute(run, server);
        run.session(server).execute(sql("totals"));
        if (!run.options().at.empty()) unpin_totals(run.session(server), schema_);
    }
    if (options_.citus) split_keys_by_shard(run);
    readers_ = options_.readers > 0 ? std::make_shared<Readers>(*this) : nullptr;

    auto& parameters = run.report().parameters;
    parameters["keys"] = std::to_string(options_.keys);
    parameters["batch"] = std::to_string(options_.batch);
    if (options_.keys > 1) parameters["zipf"] = fmt::format("{}", options_.zipf);
    if (options_.events) parameters["events"] = std::to_string(*options_.events);
    if (readers_) parameters["readers"] = std::to_string(options_.readers);
}

void Counter::for_owned_keys(Run& run, const std::string& statement) const {
    for_owned_keys(run, [&](std::size_t server, const auto& some) { run.session(server).query(statement, some); });
}

void Counter::for_owned_keys(Run& run, const KeyVisitor& visit) const {
    constexpr std::size_t at_a_time = 50'000;
    std::vector<std::vector<std::int64_t>> owned(run.servers());
    const auto send = [&](std::size_t server) {
        if (!owned[server].empty()) visit(server, owned[server]);
        owned[server].clear();
    };
    for (std::int64_t key = 1; key <= keys_.count(); ++key) {
        const std::size_t server = keys_.owner(key);
        owned[server].push_back(key);
        if (owned[server].size() == at_a_time) send(server);
    }
    for (std::size_t server = 0; server < run.servers(); ++server) send(server);
}

void Counter::note_plain_increments(Run& run) const {
    auto& notes = run.report().notes;
    if (options_.batch > 1) {
        notes.push_back(fmt::format(
            "each batch of {} views is merged into one write for each key, with no row for each view", options_.batch));
    }
    if (run.options().duplicates > 1) {
        notes.emplace_back("it cannot tell a duplicate from a new view, as ledger and buffered can");
    }
}

std::vector<Group> Counter::side_groups() {
    if (!readers_) return {};
    return {readers_->group()};
}

std::unique_ptr<Worker> Counter::worker(WorkerContext& /*context*/) { return std::make_unique<Writer>(*this); }

Check Counter::check(Run& run) {
    const Check counts =
        check_counts(run, tally_, fmt::format("SELECT video_id, views FROM {}.view_counts", quote_identifier(schema_)));
    return readers_ ? combine(counts, readers_->check()) : counts;
}

ShardChoice::ShardChoice(const CounterOptions& options, Run& run)
    : count_(options.shards.value_or(std::min<int>(run.options().clients, INT16_MAX))), by_(options.shard_by) {
    run.report().parameters["shards"] = std::to_string(count_);
    run.report().parameters["shard_by"] = by_ == ShardBy::random ? "random" : "connection";
}

} // namespace stampede
