#include "base/errand.hpp"

#include <algorithm>
#include <optional>

namespace pso {

void Flight::land() {
    if (!watched_) {
        return;
    }
    WaitGraph& graph = *owner_->graph_;
    const std::lock_guard lock(graph.mutex_);
    std::erase_if(graph.edges_, [&](WaitGraph::Edge* edge) {
        edge->flight = edge->flight == this ? nullptr : edge->flight;
        return edge->flight == nullptr;
    });
    graph.changed_.notify_all();
}

Errand::Errand(WaitGraph& graph, Haste haste, ThreadPriority priority)
    : graph_(&graph), priority_(priority), haste_(haste), urgent_(haste != Haste::none) {
    if (priority_ == ThreadPriority::low) {
        const std::lock_guard lock(graph_->mutex_);
        graph_->low_priority_threads_.push_back(thread_);
    }
}

Errand::~Errand() {
    if (priority_ == ThreadPriority::low) {
        const std::lock_guard lock(graph_->mutex_);
        std::vector<std::thread::id>& threads = graph_->low_priority_threads_;
        threads.erase(std::find(threads.begin(), threads.end(), thread_));
    }
}

bool Errand::refuses(const Flight& flight, Need need) const {
    const bool too_slow =
        need == Need::courtesy || (need == Need::result && graph_->has_low_priority(flight.owner().thread_));
    return (urgent() && too_slow) || flight.owner().stuck_;
}

bool Errand::would_wait(const Flight& flight) const {
    const std::lock_guard lock(graph_->mutex_);
    return !impatient() && !graph_->leads_to(thread_, flight) && !refuses(flight, Need::result);
}

Waited Errand::wait(Flight& flight, std::unique_lock<std::mutex>& guard, Need need, Deadline deadline) {
    if (impatient()) {
        return Waited::refused;
    }
    std::unique_lock lock(graph_->mutex_);
    WaitGraph::Edge edge{this, &flight};
    const auto answer = [&]() -> std::optional<Waited> {
        if (edge.flight == nullptr) {
            return Waited::landed;
        }
        if ((graph_->stopped() && need != Need::end) || std::chrono::steady_clock::now() >= deadline) {
            return Waited::expired;
        }
        return refuses(flight, need) ? std::optional(Waited::refused) : std::nullopt;
    };

    // Only the wait that would close a circle is refused, so this is asked once.
    std::optional<Waited> waited = graph_->leads_to(thread_, flight) ? Waited::refused : answer();
    if (waited) {
        return *waited;
    }
    flight.watched_ = true;
    graph_->edges_.push_back(&edge);
    const std::uint32_t slow = graph_->has_low_priority(flight.owner().thread_) ? 1 : 0;
    graph_->slow_waits_.fetch_add(slow, std::memory_order_relaxed);
    graph_->spread_urgency();
    guard.unlock();
    for (waited = answer(); !waited; waited = answer()) {
        deadline == Deadline::max() ? graph_->changed_.wait(lock) : (void)graph_->changed_.wait_until(lock, deadline);
    }
    std::erase(graph_->edges_, &edge);
    graph_->slow_waits_.fetch_sub(slow, std::memory_order_relaxed);
    lock.unlock();
    guard.lock();
    return *waited;
}

void Errand::hurry() {
    if (!urgent()) {
        const std::lock_guard lock(graph_->mutex_);
        urgent_.store(true, std::memory_order_relaxed);
        graph_->spread_urgency();
        graph_->changed_.notify_all();
    }
}

void Errand::set_stuck(bool stuck) {
    const std::lock_guard lock(graph_->mutex_);
    stuck_ = stuck;
    graph_->changed_.notify_all();
}

bool Errand::on_low_priority_thread() const {
    const std::lock_guard lock(graph_->mutex_);
    return graph_->has_low_priority(thread_);
}

void WaitGraph::stop() {
    const std::lock_guard lock(mutex_);
    stopped_.store(true, std::memory_order_relaxed);
    changed_.notify_all();
}

void WaitGraph::free_workers() {
    if (slow_waits_.load(std::memory_order_relaxed) == 0) {
        return;
    }
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) {
        for (const Edge* edge : edges_) {
            if (has_low_priority(edge->flight->owner().thread_) && !has_low_priority(edge->waiter->thread_)) {
                edge->waiter->urgent_.store(true, std::memory_order_relaxed);
                changed_.notify_all();
            }
        }
    }
}

bool WaitGraph::leads_to(std::thread::id thread, const Flight& flight) const {
    const std::thread::id owner = flight.owner().thread_;
    const auto next =
        std::find_if(edges_.begin(), edges_.end(), [&](const Edge* edge) { return edge->waiter->thread_ == owner; });
    return owner == thread || (next != edges_.end() && leads_to(thread, *(*next)->flight));
}

bool WaitGraph::has_low_priority(std::thread::id thread) const {
    return std::find(low_priority_threads_.begin(), low_priority_threads_.end(), thread) != low_priority_threads_.end();
}

void WaitGraph::spread_urgency() {
    bool raised = false;
    const auto raise = [&](Errand& errand) { raised |= !errand.urgent_.exchange(true, std::memory_order_relaxed); };
    for (const Edge* edge : edges_) {
        if (!edge->waiter->urgent()) {
            continue;
        }
        Errand& owner = edge->flight->owner();
        raise(owner);
        // The owner cannot go on before an errand that one of its callbacks has started on the same thread.
        for (const Edge* inner : edges_) {
            if (inner->waiter->thread_ == owner.thread_) {
                raise(*inner->waiter);
            }
        }
    }
    if (raised) {
        changed_.notify_all();
        spread_urgency();
    }
}

} // namespace pso
