#pragma once

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

namespace galley::texture {

/// Runs `work`, whose parallel loops then always run to their ends even if the caller's are cancelled. While it waits
/// for them, this thread does not start on the caller's other tasks.
template <class Work>
void run_apart(const Work& work) {
    tbb::this_task_arena::isolate([&] {
        tbb::task_group_context context(tbb::task_group_context::isolated);
        tbb::task_group(context).run_and_wait(work);
    });
}

}  // namespace galley::texture
