// The Vulkan Memory Allocator's implementation, apart because it is slow to compile.
#define VMA_IMPLEMENTATION
#include <vk_mem_alloc.h>
