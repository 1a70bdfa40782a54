#include "scheduler.hpp"

#include <algorithm>
#include <exception>
#include <iterator>
#include <utility>

namespace galley::cook {

bool Scheduler::Reservation::try_grow(std::uint64_t bytes) {
    const std::scoped_lock lock(scheduler_.mutex_);
    if (bytes <= bytes_) return true;
    const std::uint64_t total = scheduler_.reserved_bytes_ - bytes_ + bytes;
    if (total > scheduler_.budget_bytes_ && scheduler_.others_will_end(1, bytes_)) return false;
    scheduler_.reserved_bytes_ = total;
    bytes_ = bytes;
    return true;
}

void Scheduler::Reservation::resize(std::uint64_t bytes) {
    const std::scoped_lock lock(scheduler_.mutex_);
    scheduler_.reserved_bytes_ += bytes - std::exchange(bytes_, bytes);
}

void Scheduler::run() {
    const auto await_delivery = [this] {
        std::unique_lock lock(mutex_);
        on_delivery_.wait(lock, [this] { return delivered_ || expected_ == 0; });
        return std::exchange(delivered_, false);
    };
    std::exception_ptr thrown;
    do {
        try {
            admit();
            tasks_.wait();
        } catch (...) {
            // Deliveries are still to come, and need this scheduler to be there.
            thrown = std::current_exception();
        }
    } while (await_delivery());
    if (thrown) std::rethrow_exception(thrown);
}

void Scheduler::expect() {
    const std::scoped_lock lock(mutex_);
    ++expected_;
    ++progress_.steps;
}

// All under the lock: once nothing more is expected, `run` may return and the scheduler end.
void Scheduler::deliver(std::vector<Job> jobs, Turn turn) {
    std::ranges::sort(jobs, {}, &Job::memory_bytes);
    const std::scoped_lock lock(mutex_);
    join_queue(std::move(jobs), turn);
    count_step();
    --expected_;
    if (waiting_.empty() && expected_ > 0) return;
    delivered_ = true;
    on_delivery_.notify_one();
    // The thread in `run` is busy until the running jobs end, but others are idle now.
    if (running_ > 0 && running_ < arena_.max_concurrency()) arena_.enqueue(tasks_.defer([this] { admit(); }));
}

void Scheduler::submit(std::vector<Job> jobs, Turn turn) {
    std::ranges::sort(jobs, {}, &Job::memory_bytes);
    const std::scoped_lock lock(mutex_);
    join_queue(std::move(jobs), turn);
}

void Scheduler::join_queue(std::vector<Job> jobs, Turn turn) {
    progress_.steps += jobs.size();
    waiting_.insert(turn == Turn::first ? waiting_.end() : waiting_.begin(), std::make_move_iterator(jobs.begin()),
                    std::make_move_iterator(jobs.end()));
}

// No thread ever waits for admission, so idle ones can help the jobs that are running.
void Scheduler::admit() {
    const std::scoped_lock lock(mutex_);
    while (!waiting_.empty() && running_ < tbb::this_task_arena::max_concurrency()) {
        const std::uint64_t bytes = waiting_.back().memory_bytes;
        if (reserved_bytes_ + bytes > budget_bytes_ && others_will_end(0, 0)) return;
        reserved_bytes_ += bytes;
        ++running_;
        tasks_.run([this, job = std::make_shared<Job>(std::move(waiting_.back()))] {
            // Isolated, or a thread waiting inside this job could take up another and keep this one from ending.
            tbb::this_task_arena::isolate(
                [&] { std::exchange(job->work, {})(std::make_shared<Reservation>(*this, job->memory_bytes)); });
            finish_one();
            admit();
        });
        waiting_.pop_back();
    }
}

void Scheduler::finish_one() {
    const std::scoped_lock lock(mutex_);
    --running_;
    count_step();
}

void Scheduler::count_step() {
    ++progress_.steps_done;
    if (on_progress_) on_progress_(progress_);
}

}  // namespace galley::cook
