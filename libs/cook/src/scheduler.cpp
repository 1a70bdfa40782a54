#include "scheduler.hpp"

#include <tbb/task_arena.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace galley::cook {

bool Scheduler::Reservation::try_grow(std::uint64_t bytes) {
    const std::scoped_lock lock(scheduler_.mutex_);
    if (bytes <= bytes_) return true;
    const std::uint64_t total = scheduler_.reserved_bytes_ - bytes_ + bytes;
    if (total > scheduler_.budget_bytes_ && scheduler_.running_ > 1) return false;
    scheduler_.reserved_bytes_ = total;
    bytes_ = bytes;
    return true;
}

void Scheduler::Reservation::resize(std::uint64_t bytes) {
    const std::scoped_lock lock(scheduler_.mutex_);
    scheduler_.reserved_bytes_ += bytes - std::exchange(bytes_, bytes);
}

void Scheduler::run(std::vector<Job> jobs) {
    submit(std::move(jobs));
    admit();
    tasks_.wait();
}

void Scheduler::submit(std::vector<Job> jobs) {
    std::ranges::sort(jobs, {}, &Job::memory_bytes);
    const std::scoped_lock lock(mutex_);
    progress_.steps += jobs.size();
    std::ranges::move(jobs, std::back_inserter(waiting_));
}

// No thread ever waits for admission, so idle ones can help the jobs that are running.
void Scheduler::admit() {
    const std::scoped_lock lock(mutex_);
    while (!waiting_.empty() && running_ < tbb::this_task_arena::max_concurrency()) {
        const std::uint64_t bytes = waiting_.back().memory_bytes;
        if (running_ > 0 && reserved_bytes_ + bytes > budget_bytes_) return;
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
    ++progress_.steps_done;
    if (on_progress_) on_progress_(progress_);
}

}  // namespace galley::cook
