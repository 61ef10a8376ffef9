// An Experiment inside a program that owns its libuv loop. The program's timer keeps ticking through the experiment's
// set-up, load and check.
#include <stampede/stampede.hpp>

#include <uv.h>

#include <iostream>

int main() try {
    using namespace std::chrono_literals;
    const stampede::LocalServer server;

    uv_loop_t loop{};
    uv_loop_init(&loop);
    int ticks = 0;
    uv_timer_t timer{};
    uv_timer_init(&loop, &timer);
    timer.data = &ticks;
    uv_timer_start(&timer, [](uv_timer_t* self) { ++*static_cast<int*>(self->data); }, 50, 50);

    stampede::Sharded counter{{.shards = 16}};
    const stampede::Experiment experiment(
        &loop, counter, {.dsn = server.dsn(), .clients = 16, .depth = 8, .duration = 1s},
        [&](stampede::Experiment&) { uv_close(reinterpret_cast<uv_handle_t*>(&timer), nullptr); });

    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    std::cout << experiment.report() << "The program's own 50 ms timer ticked " << ticks << " times.\n";
    return stampede::exit_status(experiment.report());
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
