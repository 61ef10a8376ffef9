#pragma once

// Its debugging iterators would be on in every build that keeps assertions.
#define BOOST_CB_ENABLE_DEBUG 0
#include <boost/circular_buffer.hpp>

namespace stampede::loop {

/// A first-in, first-out queue that, unlike `std::deque`, stops allocating once it has reached its working size.
template <class T>
class Queue : public boost::circular_buffer<T> {
public:
    void push(T value) {
        if (this->full()) grow();
        this->push_back(value);
    }

    T pop() {
        T value = this->front();
        this->pop_front();
        return value;
    }

private:
    [[gnu::noinline]] void grow() { this->set_capacity(2 * this->capacity() + 2); }
};

} // namespace stampede::loop
